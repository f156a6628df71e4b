// Keeps a page up to date by asking for it again, for as long as its container has `data-going`.
// Each child of the container has an id. One with `data-kept` is drawn by a script, and stays.

export async function keepLive(container, { pauseMs, prepare = () => {}, onShown = () => {} }) {
  let offered = openIn(container);
  while ("going" in container.dataset) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    if (document.hidden) continue;
    const response = await fetch(location.href).catch(() => null);
    if (!response || response.status >= 500) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById(container.id);
    if (!fresh) break; // deleted, or signed out
    prepare(fresh);
    offered = keepFolds(container, fresh, offered);
    keepTicks(container, fresh);
    show(container, fresh);
    onShown();
  }
}

// A fold stays as its reader left it, unless the server opens it only now.
function keepFolds(container, fresh, offeredBefore) {
  const offered = openIn(fresh);
  for (const { id, open } of container.querySelectorAll("details[id]")) {
    const isNews = offered.has(id) && !offeredBefore.has(id);
    fresh.ownerDocument.getElementById(id)?.toggleAttribute("open", open || isNews);
  }
  return offered;
}

function keepTicks(container, fresh) {
  for (const { id, checked } of container.querySelectorAll("[type=checkbox][id]")) {
    fresh.ownerDocument.getElementById(id)?.toggleAttribute("checked", checked);
  }
}

function openIn(container) {
  return new Set([...container.querySelectorAll("details[open]")].map(({ id }) => id));
}

function show(container, fresh) {
  const pairs = [...fresh.children].map((part) => [document.getElementById(part.id), part]);
  if (!("going" in fresh.dataset)) {
    delete container.dataset.going;
    return container.replaceChildren(...pairs.map(([old, part]) => (isKept(old) ? old : part)));
  }
  for (const [old, part] of pairs) {
    if (old && !isKept(old) && !old.isEqualNode(part) && !isInUse(old)) old.replaceWith(part);
  }
}

function isKept(part) {
  return part?.hasAttribute("data-kept");
}

function isInUse(part) {
  const selection = getSelection();
  const isSelected = !selection.isCollapsed && part.contains(selection.anchorNode);
  return isSelected || part.querySelector(":focus-visible, :active") !== null;
}
