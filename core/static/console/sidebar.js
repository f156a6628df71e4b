// Folds the sidebar away, on every page until it is unfolded. The key is Unfold's.
// A classic script, so that it runs before the first paint.
{
  const KEY = "sidebarDesktopOpen";
  const isFolded = () => localStorage.getItem(KEY) === "0";

  const apply = () => {
    document.documentElement.toggleAttribute("data-folded", isFolded());
    document.getElementById("fold-sidebar")?.setAttribute("aria-expanded", !isFolded());
  };

  apply();
  addEventListener("pageshow", apply);
  addEventListener("click", ({ target }) => {
    if (!target.closest("#fold-sidebar")) return;
    localStorage.setItem(KEY, isFolded() ? "1" : "0");
    apply();
  });
}
