// A suite's page, the case editor and the import.

import { sendForm, submitFile } from "../console/progress.js";

const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

document.addEventListener("click", (event) => {
  const question = event.target.closest("[data-confirm]")?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Ticking a case says that only those are to be run.
byId("cases")?.addEventListener("change", ({ target }) => {
  if (target.type !== "checkbox") return;
  byId("id_which").value = document.querySelector("[name=ticked]:checked") ? "ticked" : "all";
});

byId("add-turn")?.addEventListener("click", () => {
  byId("turns").append(byId("new-turn").content.cloneNode(true));
  byId("turns").lastElementChild.querySelector("textarea").focus();
});

byId("turns")?.addEventListener("click", ({ target }) => {
  if (target.matches("[data-remove-turn]")) target.closest("li").remove();
});

for (const [field, names] of Object.entries(JSON.parse(byId("suggested")?.textContent ?? "{}"))) {
  const box = byId(`id_${field}`);
  const offered = element("div", { className: "marks" });
  offered.append(...names.map((name) => suggestion(box, name)));
  box.after(offered);
}

function suggestion(box, name) {
  const onclick = () => {
    box.value = [...new Set([...box.value.split("\n").filter(Boolean), name])].join("\n");
  };
  const className = "ac-button ac-small";
  return element("button", { type: "button", className, textContent: `+ ${name}`, onclick });
}

let previewing;

byId("import")?.addEventListener("change", async ({ target, currentTarget: form }) => {
  const preview = byId("preview");
  const [file] = byId("file").files;
  previewing?.abort();
  const { signal } = (previewing = new AbortController());
  // The roles of one file's columns say nothing of the next.
  if (target.type === "file") preview.replaceChildren(file ? "Reading the file…" : "");
  if (!file) return;
  preview.ariaBusy = "true";
  try {
    if (file.size > form.dataset.maxBytes) throw new Error("This file is too large. Split it.");
    preview.innerHTML = await previewOf(form, signal);
    if (target.matches("select")) byId(target.id)?.focus();
  } catch ({ message }) {
    if (signal.aborted) return;
    preview.replaceChildren(refusalOf(message));
  }
  preview.ariaBusy = null;
});

byId("import")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { target: form, submitter } = event;
  byId("refusal")?.remove();
  form.inert = true; // or Enter would add the cases twice
  const refusal = await submitFile(form, submitter);
  if (!refusal) return;
  [form.inert, submitter.ariaBusy] = [false, null];
  byId("preview").append(refusalOf(refusal));
});

// Going back may show the page as it was left.
addEventListener("pageshow", () => byId("import")?.removeAttribute("inert"));

// So that a file which was mended can be chosen again.
byId("file")?.addEventListener("click", ({ target }) => {
  target.value = "";
  byId("preview").replaceChildren();
});

async function previewOf(form, signal) {
  const answer = await sendForm(form, form.dataset.preview, { signal }).catch(() => null);
  if (answer?.status !== 200) throw new Error("The file could not be sent. Reload the page and choose it again.");
  return answer.text;
}

function refusalOf(textContent) {
  return element("p", { id: "refusal", className: "ac-callout ac-bad", role: "alert", textContent });
}
