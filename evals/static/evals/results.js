// Keeps the page of an eval run, or of a comparison, up to date until the runs have ended.

const POLL_MS = 1500;
const results = document.getElementById("results");

while ("going" in results.dataset) {
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  if (document.hidden) continue;
  const response = await fetch(location.href).catch(() => null);
  if (!response || response.status >= 500) continue;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("results");
  if (!fresh) break; // deleted, or signed out
  show(fresh);
}

function show(fresh) {
  for (const { id, open } of results.querySelectorAll("details")) {
    fresh.querySelector(`#${id}`)?.toggleAttribute("open", open);
  }
  if (!("going" in fresh.dataset)) {
    delete results.dataset.going;
    return results.replaceChildren(...fresh.children);
  }
  for (const part of [...fresh.children]) {
    const old = document.getElementById(part.id);
    if (old && !old.isEqualNode(part) && !isInUse(old)) old.replaceWith(part);
  }
}

function isInUse(part) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && part.contains(selection.anchorNode);
  return isSelected || part.querySelector(":focus-visible, :active") !== null;
}
