// Saves the agent without leaving the page, so that the try-it conversation goes on.

const byId = (id) => document.getElementById(id);
const form = () => byId("agent-form");
const contents = () => new URLSearchParams(new FormData(form())).toString();

let saved = "refused" in form().dataset ? null : contents();
let isSaving = false;
let isLeaving = false;

const hasEdits = () => contents() !== saved;

function show(state) {
  byId("save-state").textContent = state;
  byId("unsaved")?.toggleAttribute("hidden", !hasEdits());
}

function showFirstError() {
  form().querySelector(".errorlist")?.scrollIntoView({ block: "center" });
}

async function save(submitter) {
  const sent = new FormData(form(), submitter);
  show("Saving…");
  const response = await fetch(location.href, { method: "POST", body: new URLSearchParams(sent) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.getElementById("agent-form");
  if (fresh) return adopt(fresh, sent);
  if (page.querySelector("input[type=password]")) {
    return fail("Not saved. Sign in again in another tab, then save.");
  }
  if (!response.ok) return fail(`Not saved: ${response.status} ${response.statusText}`);
  isLeaving = true; // this person may no longer edit the agent
  location.assign(response.url);
}

function fail(reason) {
  form().dataset.refused = "";
  show(reason);
}

function adopt(fresh, sent) {
  const old = form();
  const { id, selectionStart, selectionEnd, scrollTop } = document.activeElement;
  const hadFocus = old.contains(document.activeElement);
  const { scrollX, scrollY } = window;
  const now = new FormData(old);
  const isRefused = "refused" in fresh.dataset;

  for (const fold of old.querySelectorAll("details[open][id]")) {
    fresh.querySelector(`#${fold.id}`)?.setAttribute("open", "");
  }
  fresh.querySelector("contract-builder").dataset.view = old.querySelector("contract-builder").view;
  old.replaceWith(fresh);
  saved = isRefused ? null : contents();
  keepLateEdits(sent, now);

  window.scrollTo(scrollX, scrollY);
  const focused = hadFocus && byId(id);
  if (focused) {
    focused.focus({ preventScroll: true });
    if (typeof selectionStart === "number") focused.setSelectionRange(selectionStart, selectionEnd);
    focused.scrollTop = scrollTop;
  }
  showFirstError();

  const { draft } = fresh.dataset;
  const chat = document.querySelector("agent-chat");
  if (chat.getAttribute("agent") !== draft) chat.setAttribute("agent", draft);
  byId("try-it-name").textContent = draft;
  show(isRefused ? "Not saved" : hasEdits() ? "Unsaved edits" : "Saved");
}

// What was typed while the request was on its way. If someone else's edit has just arrived in that
// field, the person has not seen it, so the field keeps its old fingerprint and will clash.
function keepLateEdits(sent, now) {
  const { shown } = form().elements;
  const [before, after] = [sent.get("shown"), shown.value].map((text) => JSON.parse(text));
  const fresh = new FormData(form());
  for (const name of new Set([...sent.keys(), ...now.keys()])) {
    const control = form().elements[name];
    if (!control || name === "use_version" || sent.get(name) === now.get(name)) continue;
    if (fresh.get(name) !== sent.get(name)) {
      const field = name.replace(/-(names|approve|approvers)$/, "");
      shown.value = JSON.stringify(Object.assign(after, { [field]: before[field] }));
    }
    if (control.type === "checkbox") control.checked = now.has(name);
    else control.value = now.get(name);
    control.dispatchEvent?.(new Event("refilled"));
  }
}

document.addEventListener("submit", async (event) => {
  if (event.target !== form()) return;
  if (form().querySelector("contract-builder :invalid")?.reportValidity() === false) {
    return event.preventDefault();
  }
  isLeaving = !form().dataset.draft; // a new agent gets a page of its own
  if (isLeaving) return;
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  try {
    await save(event.submitter);
  } catch {
    fail("Not saved: the server could not be reached.");
  } finally {
    isSaving = false;
  }
});

document.addEventListener("input", (event) => {
  if (form().contains(event.target)) show(hasEdits() ? "Unsaved edits" : "");
});

document.addEventListener("keydown", (event) => {
  if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s") {
    event.preventDefault();
    form().requestSubmit();
  }
});

// A new agent that is refused comes back as a whole page.
window.addEventListener("load", showFirstError);

window.addEventListener("beforeunload", (event) => {
  if (hasEdits() && !isLeaving) event.preventDefault();
});
