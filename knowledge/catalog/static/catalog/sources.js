// A dataset's form, and the page that takes a file.

import { sendForm, submitFile } from "../console/progress.js";

const byId = (id) => document.getElementById(id);

for (const part of document.querySelectorAll("[data-part]")) {
  part.querySelector("[data-add]").addEventListener("click", () => {
    const count = part.querySelector("[name$=TOTAL_FORMS]");
    const rows = part.querySelector("ul");
    const blank = part.querySelector("template").innerHTML;
    rows.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", count.value++));
    rows.lastElementChild.querySelector("input").focus();
  });
}

// The server takes a thousand inputs, which a wide dataset's empty ones would use up.
(byId("dataset") ?? byId("upload"))?.addEventListener("formdata", ({ formData }) => {
  for (const [key, value] of [...formData]) if (value === "" && key !== "name") formData.delete(key);
});

const form = byId("upload");
let previewing;

function refuse(message) {
  Object.assign(byId("refusal"), { textContent: message, hidden: !message });
}

form?.addEventListener("change", async ({ target }) => {
  if (target.name.endsWith("-description")) return;
  const preview = byId("preview");
  const [file] = byId("file").files;
  previewing?.abort();
  previewing = new AbortController();
  byId("load").disabled = true;
  refuse("");
  if (target.id === "file") preview.replaceChildren();
  if (target.id === "sheet") byId("draft")?.remove();
  if (!file) return;
  if (file.size > form.dataset.maxBytes) return refuse("This file is too large. Split it.");
  if (!preview.hasChildNodes()) preview.append("Reading the file…");
  preview.ariaBusy = "true";
  try {
    const { status, text } = await sendForm(form, form.dataset.preview, { signal: previewing.signal });
    if (status !== 200) throw new Error(`The server answered ${status}.`);
    const answer = document.createRange().createContextualFragment(text);
    // A draft that is being typed in stays as it is.
    if (byId("draft") && byId("reading")) byId("reading").replaceWith(answer.getElementById("reading"));
    else preview.replaceChildren(answer);
    byId("load").disabled = !("sound" in byId("reading").dataset);
  } catch (error) {
    if (error.name === "AbortError") return;
    if (!preview.children.length) preview.replaceChildren();
    refuse(`The file could not be sent. If it has changed, choose it again. ${error.message}`);
  }
  preview.ariaBusy = null;
});

// Browsers send no change when the same file is chosen again, as it is once it has been mended.
byId("file")?.addEventListener("click", ({ target }) => (target.value = ""));

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  Object.assign(byId("load"), { ariaBusy: "true", disabled: true });
  const refusal = await submitFile(form);
  if (!refusal) return;
  refuse(refusal);
  Object.assign(byId("load"), { ariaBusy: null, disabled: false });
});
