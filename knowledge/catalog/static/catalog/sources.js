// A dataset's form, and the page that takes a file.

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

async function send(url, signal) {
  const response = await fetch(url, { method: "POST", body: new FormData(form), signal });
  if (response.redirected) throw new Error("Reload the page.");
  return response;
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
    const response = await send(form.dataset.preview, previewing.signal);
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    const answer = document.createRange().createContextualFragment(await response.text());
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
  byId("loading").hidden = false;
  try {
    const answer = await (await send(location.href)).json();
    if (answer.next) return location.assign(answer.next);
    refuse(answer.refusal ?? answer.error.message);
  } catch (error) {
    refuse(`The file could not be sent. ${error.message}`);
  }
  Object.assign(byId("load"), { ariaBusy: null, disabled: false });
  byId("loading").hidden = true;
});
