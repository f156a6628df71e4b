// Keeps the list of jobs, or one job, current by asking for the same page again.

// The innermost that both pages have. Rebuilding the table's scroller would lose its place.
const LIVE = ["#job", "#result_list", "#changelist-form"];
const BUSY_MS = 1000;
const QUIET_MS = 4000;

let isPressing = false;
addEventListener("pointerdown", () => (isPressing = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressing = false));

async function refresh() {
  const response = await fetch(location.href, { redirect: "error" });
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const pairs = LIVE.map((part) => [document.querySelector(part), page.querySelector(part)]);
  const [shown, fresh] = pairs.find((pair) => pair.every(Boolean)) ?? [];
  // Replacing would swallow a click, or drop an error that is being copied.
  if (!fresh || isPressing || !getSelection().isCollapsed) return;
  const focused = document.activeElement;
  shown.replaceChildren(...fresh.childNodes);
  if (!focused.isConnected) {
    const twin = [...shown.querySelectorAll("a, button")].find((control) =>
      focused.id ? control.id === focused.id : control.href === focused.href,
    );
    twin?.focus({ preventScroll: true });
  }
}

while (true) {
  const isBusy = document.querySelector("[formaction$='/cancel/']");
  await new Promise((resume) => setTimeout(resume, isBusy ? BUSY_MS : QUIET_MS));
  // The server may be restarting, and the next round asks again.
  if (!document.hidden) await refresh().catch(() => {});
}
