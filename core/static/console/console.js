// Small behaviours that pages ask for with data attributes.

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Browsers offer the clipboard only on https and localhost.
  await navigator.clipboard?.writeText(source.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
});

document.addEventListener("input", ({ target }) => {
  if (target.dataset.warnOnChange) warnIfChanged(target);
  if (target.dataset.suggest) suggest(target);
  if (target.dataset.filter) filter(target);
  if (target.dataset.checkAll) {
    for (const box of document.querySelectorAll(target.dataset.checkAll)) {
      if (box.checkVisibility()) box.checked = target.checked;
    }
  }
});

function filter(field) {
  const wanted = field.value.toLowerCase();
  const rows = [...document.querySelectorAll(field.dataset.filter)];
  for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(wanted);
  document.getElementById("no-match")?.remove();
  if (rows.some((row) => !row.hidden)) return;
  const said = { id: "no-match", className: "ac-hint", role: "status", textContent: "Nothing matches. Type less of the name." };
  rows[0]?.parentElement.after(Object.assign(document.createElement("p"), said));
}

async function suggest(field) {
  const search = field.value;
  const response = await fetch(`${field.dataset.suggest}?${new URLSearchParams({ search })}`);
  const { results } = await response.json();
  if (field.value === search) field.list.replaceChildren(...results.map(({ name }) => new Option(name)));
}

function warnIfChanged(field) {
  const id = `${field.id}_warning`;
  document.getElementById(id)?.remove();
  if (field.value.trim() === field.dataset.stored) return;
  const warning = Object.assign(document.createElement("p"), {
    id,
    className: "ac-callout ac-warn ac-below",
    role: "alert",
    textContent: field.dataset.warnOnChange,
  });
  (field.matches("select") ? field.parentElement : field).after(warning);
}

// Asking a provider or a server can take a while.
document.addEventListener("submit", ({ submitter }) => {
  if (submitter?.matches("[data-slow]")) submitter.ariaBusy = "true";
});

addEventListener("pageshow", () => {
  document.querySelectorAll("[data-slow]").forEach((button) => (button.ariaBusy = null));
  document.querySelectorAll("[data-warn-on-change]").forEach(warnIfChanged);
  // Reloading a page that shows a new secret must not make another.
  const secret = document.querySelector("[data-reload-to]");
  if (secret) history.replaceState(null, "", secret.dataset.reloadTo);
});
