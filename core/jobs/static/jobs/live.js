// Keeps the list of jobs, or one job, current by asking for the same page again.

const LIVE = "#changelist-form, #job";
const BUSY_MS = 1000;
const QUIET_MS = 4000;

let isPressing = false;
addEventListener("pointerdown", () => (isPressing = true));
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (isPressing = false));

async function refresh() {
  const response = await fetch(location.href, { redirect: "error" });
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [shown, fresh] = [document, page].map((root) => root.querySelector(LIVE));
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
