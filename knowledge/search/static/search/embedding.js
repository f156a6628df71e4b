// Keeps the progress current by asking for the same page again, while anything is unfinished.

const PAUSE_MS = 2000;
const shown = document.querySelector("#embedding");

async function refresh() {
  const response = await fetch(location.href, { redirect: "error" });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("#embedding");
  if (!fresh) return;
  // Only what has changed is replaced, so that a choice that is being made stays.
  [...fresh.children].forEach((panel, at) => {
    const old = shown.children[at];
    if (old.textContent === panel.textContent) return;
    const hadFocus = old.contains(document.activeElement);
    old.replaceWith(panel);
    if (hadFocus) panel.querySelector("button")?.focus({ preventScroll: true });
  });
}

while (shown.querySelector("progress, .ac-accent")) {
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  // The server may be restarting, and the next round asks again.
  if (!document.hidden) await refresh().catch(() => {});
}
