// Ticking files, and the dialogs that act on them.

const byId = (id) => document.getElementById(id);

function countChosen() {
  const [wholePage, everyPage] = [byId("choose-page"), byId("choose-all")];
  if (!wholePage) return;
  const boxes = [...document.querySelectorAll("[type=checkbox][name=document]")];
  const ticked = boxes.filter((box) => box.checked).length;
  wholePage.checked = ticked === boxes.length;
  wholePage.indeterminate = ticked > 0 && !wholePage.checked;
  if (everyPage && !wholePage.checked) everyPage.checked = false;
  const count = everyPage?.checked ? Number(everyPage.dataset.count) : ticked;
  for (const label of document.querySelectorAll("[data-chosen]")) {
    label.textContent = `${count.toLocaleString("en")} ${count === 1 ? "file" : "files"}`;
  }
}

document.addEventListener("change", ({ target }) => {
  if (target.id === "choose-all" && target.checked) {
    for (const box of document.querySelectorAll("[name=document]")) box.checked = true;
  }
  countChosen();
});
document.addEventListener("refreshed", countChosen);
addEventListener("pageshow", countChosen);

document.addEventListener("click", ({ target }) => {
  target.closest("[data-closes]")?.closest("dialog").close();
  const opener = target.closest("[data-opens]");
  if (!opener) return;
  byId(opener.dataset.opens).showModal();
  const field = document.activeElement;
  if (field.type === "text") field.setSelectionRange(field.value.length, field.value.length);
});

// The folders may be thousands, so they come only when wanted. Without them a path can still be typed.
async function suggestFolders() {
  const { results } = await (await fetch("/api/v1/folders")).json();
  byId("folder-paths").replaceChildren(...results.map(({ path }) => new Option("", path)));
}

document.addEventListener("focusin", ({ target }) => {
  if (target.id === "move-to") suggestFolders().catch(console.warn);
});

// Enter presses a form's first button, which in this form is seldom the one that is meant.
document.addEventListener("keydown", (event) => {
  const { key, target, isComposing } = event;
  if (key !== "Enter" || isComposing || !target.matches("input") || target.form?.id !== "chosen") return;
  event.preventDefault();
  if (target.dataset.enter) byId(target.dataset.enter).click();
});

document.querySelector("dialog[data-refused]")?.showModal();
