// Plain pages follow the theme that was chosen in the admin, else the system's.
{
  const chosen = JSON.parse(localStorage.getItem("adminTheme")) ?? "auto";
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.classList.toggle("dark", chosen === "auto" ? systemIsDark : chosen === "dark");
}
