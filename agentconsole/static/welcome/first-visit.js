// Leads from a key or an address, through a model, to a first reply.

const GREETING = "Hello! What can you help me with?";

const byId = (id) => document.getElementById(id);
const connect = document.querySelector("#connect form");
const choose = document.querySelector("#choose form");
const [key, address, listed, model] = ["api_key", "base_url", "listed", "api_name"].map(byId);
const [problem, skip] = ["problem", "skip"].map(byId);

// Each vendor keeps what was typed for it, so that one's key is never sent to another.
const typed = new Map();
let vendor;

function showVendor() {
  if (vendor) typed.set(vendor, [key.value, address.value]);
  vendor = connect.querySelector("[name=vendor]:checked");
  [key.value, address.value] = typed.get(vendor) ?? ["", vendor.dataset.address];
  address.placeholder = vendor.dataset.example;
  byId("key-is-optional").hidden = "needsKey" in vendor.dataset;
  byId("address-is-optional").hidden = !("hasAddress" in vendor.dataset);
  choose.hidden = true;
  clearProblem();
}

function clearProblem() {
  problem.hidden = skip.hidden = true;
  for (const input of [key, address, model]) input.removeAttribute("aria-invalid");
}

function showProblem({ message, field }, form) {
  const input = byId(field);
  (input?.form ?? form).lastElementChild.before(problem);
  problem.textContent = message;
  problem.hidden = false;
  input?.setAttribute("aria-invalid", "true");
  input?.focus();
}

async function send(form) {
  const button = form.querySelector("button");
  const label = button.textContent;
  const body = new URLSearchParams([...new FormData(connect), ...new FormData(choose)]);
  const controls = [...connect.elements, ...choose.elements];
  clearProblem();
  button.textContent = button.dataset.busy;
  for (const control of controls) control.disabled = true;
  const answer = await fetch(form.action, { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: { message: "The console did not answer. Is it running, and are you signed in?" } }));
  for (const control of controls) control.disabled = false;
  button.textContent = label;
  if (answer.error) showProblem(answer.error, form);
  return answer;
}

function offer(names) {
  const prompt = Object.assign(new Option("Choose a model", ""), { disabled: true });
  const options = names.map((name) => new Option(name, name));
  listed.replaceChildren(prompt, ...options, new Option("Another, by name…", ""));
  listed.selectedIndex = names.length === 1 ? 1 : 0;
  if (names.length) model.value = listed.value;
  byId("listed-field").hidden = !names.length;
  byId("typed-field").hidden = names.length > 0;
  choose.hidden = false;
}

function finish(form, outcome) {
  form.hidden = true;
  form.parentElement.classList.add("done");
  form.parentElement.querySelector(".outcome").textContent = outcome;
}

connect.addEventListener("change", (event) => {
  if (event.target.name === "vendor") showVendor();
});

listed.addEventListener("change", () => {
  model.value = listed.value;
  byId("typed-field").hidden = listed.value !== "";
});

connect.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { models, error } = await send(connect);
  if (models) {
    offer(models);
    (models.length ? listed : model).focus();
  } else {
    choose.hidden = true;
    // Some servers and keys will answer, though they will not list their models.
    skip.hidden = !["provider_auth", "provider_rejected"].includes(error.code);
  }
});

skip.addEventListener("click", () => {
  clearProblem();
  offer([]);
  model.focus();
});

choose.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { page } = await send(choose);
  if (!page) return;
  key.value = "";
  typed.clear();
  finish(connect, vendor.labels[0].textContent.trim());
  finish(choose, model.value);
  byId("agent-page").href = page;
  document.querySelector("#talk > [hidden]").hidden = false;
  await customElements.whenDefined("agent-chat");
  document.querySelector("agent-chat").send(GREETING);
});

showVendor();
