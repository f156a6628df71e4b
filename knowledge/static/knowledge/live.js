// Keeps the elements marked `data-live` up to date: often while files are being indexed.

const WORKING_MS = 1500;
const IDLE_MS = 20_000;

const regions = (page) => [...page.querySelectorAll("[data-live]")];
const served = new Map(regions(document).map((region) => [region.id, region.outerHTML]));

let timer = null;
let isAsking = false;
let isStale = false;

/** Call this when something has changed. Many calls make few requests. */
export function refreshSoon() {
  if (isStale) return;
  isStale = true;
  if (!isAsking) plan(300);
}

function plan(delay = isStale || document.querySelector("[data-working]") ? WORKING_MS : IDLE_MS) {
  clearTimeout(timer);
  timer = setTimeout(refresh, delay);
}

// What someone is confirming, or is about to copy, must not change under them.
const mustWait = () => document.hidden || document.querySelector("dialog[open]");
const isSelected = (region) => !getSelection().isCollapsed && region.contains(getSelection().anchorNode);

async function refresh() {
  if (mustWait()) return plan(WORKING_MS);
  [isAsking, isStale] = [true, false];
  const response = await fetch(location.href, { headers: { "X-Live": "1" } }).catch(() => null);
  const html = (response?.ok && (await response.text().catch(() => ""))) || "";
  if (!mustWait()) regions(new DOMParser().parseFromString(html, "text/html")).forEach(adopt);
  isAsking = false;
  plan();
}

function adopt(fresh) {
  const old = document.getElementById(fresh.id);
  if (!old || served.get(fresh.id) === fresh.outerHTML || isSelected(old)) return;
  served.set(fresh.id, fresh.outerHTML);
  const ticked = [...old.querySelectorAll(":checked")].map((box) => box.id);
  const focused = old.contains(document.activeElement) ? document.activeElement.id : "";
  const { scrollTop } = old;
  old.replaceWith(fresh);
  fresh.scrollTop = scrollTop;
  for (const box of fresh.querySelectorAll("[type=checkbox]")) box.checked = ticked.includes(box.id);
  fresh.dispatchEvent(new Event("refreshed", { bubbles: true }));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

plan();
