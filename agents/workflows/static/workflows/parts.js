// Edits the document through forms, a step at a time. The server draws them, and rewrites the text.

const byId = (id) => document.getElementById(id);
const { source, csrfmiddlewaretoken } = byId("editor").elements;
const dialog = byId("part");
const form = dialog.firstElementChild;

let address;

export function offerSteps(steps) {
  const buttons = steps.map(({ id }) => {
    const onclick = () => open({ step: id });
    const properties = { type: "button", className: "ac-button ac-small", textContent: id, ariaLabel: `Edit ${id}`, onclick };
    return Object.assign(document.createElement("button"), properties);
  });
  const names = (each) => [...each].map(({ textContent }) => textContent).join();
  if (names(buttons) !== names(byId("steps").children)) byId("steps").replaceChildren(...buttons);
}

function open(part) {
  address = `${form.action}?${new URLSearchParams(part)}`;
  form.replaceChildren();
  send(new FormData());
}

async function send(body) {
  body.set("source", source.value);
  body.set(csrfmiddlewaretoken.name, csrfmiddlewaretoken.value);
  const response = await fetch(address, { method: "POST", body, redirect: "error" }).catch(() => null);
  if (!response?.ok) return alert("The server did not take this. Check that you are signed in, and try again.");
  if (response.headers.get("Content-Type") === "application/json") return take(await response.json());
  form.innerHTML = await response.text();
  if (!dialog.open) dialog.showModal();
  form.querySelector("[aria-invalid]")?.focus();
}

function take(answer) {
  source.value = answer.source;
  source.dispatchEvent(new Event("input"));
  dialog.close();
}

form.addEventListener("submit", (event) => {
  if (event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  send(new FormData(form, event.submitter));
});
dialog.addEventListener("close", () => dialog.open || form.replaceChildren());
byId("add-step").onclick = () => open({ kind: byId("kind").value });
byId("edit-heading").onclick = () => open({});
