// Checks the document as it is typed, and draws it.

import { drawGraph } from "./graph.js";
import { offerSteps } from "./parts.js";

const PAUSE_MS = 250;

const form = document.getElementById("editor");
const { source } = form.elements;
const [lines, verdict, drawing] = ["lines", "verdict", "drawing"].map((id) => document.getElementById(id));

let faultyLines = new Set();
let isChecking = false;
let timer;

const isUnsaved = () => "unsaved" in form.dataset || source.value !== source.defaultValue;

function make(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

// An unseen copy of the text lies behind the field. It gives the field its height, and each line
// its number, however it wraps.
function numberLines() {
  const copies = document.createDocumentFragment();
  source.value.split("\n").forEach((text, at) => {
    copies.append(make("div", { className: faultyLines.has(at + 1) ? "faulty" : "" }, text || " "));
  });
  lines.replaceChildren(copies);
  document.getElementById("unsaved").hidden = !isUnsaved();
}

function goTo(line) {
  const start = source.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, 0);
  source.focus({ preventScroll: true });
  source.setSelectionRange(start, start + (lines.children[line - 1]?.textContent.length ?? 0));
  lines.children[line - 1]?.scrollIntoView({ block: "nearest" });
}

async function ask(text) {
  try {
    const response = await fetch(form.dataset.check, {
      method: "POST",
      headers: { "Content-Type": "application/yaml", "X-CSRFToken": form.elements.csrfmiddlewaretoken.value },
      body: text || "\n",
    });
    const answer = await response.json();
    return response.ok ? answer : { problems: [answer.error], steps: [] };
  } catch {
    return { problems: [{ message: "This could not be checked, because the server did not answer." }], steps: [] };
  }
}

// One request at a time, and only the answer about the newest text is shown.
async function check() {
  if (isChecking) return;
  isChecking = true;
  let text, answer;
  do answer = await ask((text = source.value));
  while (text !== source.value);
  isChecking = false;
  show(answer);
}

function show({ problems, steps }) {
  faultyLines = new Set(problems.map(({ line }) => line));
  source.ariaInvalid = problems.length ? "true" : null;
  numberLines();
  const fine = `No problems in ${steps.length} step${steps.length === 1 ? "" : "s"}.`;
  verdict.replaceChildren(...(problems.length ? problems.map(told) : [make("p", { className: "ac-callout ac-good" }, fine)]));

  offerSteps(steps);
  // While the text cannot be read, the last drawing stays, faded.
  drawing.classList.toggle("stale", !steps.length);
  if (!steps.length) return;
  const isAtFault = (step) => problems.some(({ field }) => field?.startsWith(step.field));
  drawGraph(drawing, steps, {
    statuses: Object.fromEntries(steps.filter(isAtFault).map(({ id }) => [id, "problem"])),
    onSelect: (id) => goTo(steps.find((step) => step.id === id).line ?? 1),
  });
}

function told({ field, message, line }) {
  const where = [];
  if (line) where.push(make("button", { type: "button", className: "where", onclick: () => goTo(line) }, `Line ${line}`), " ");
  if (field) where.push(make("code", { className: "ac-code" }, field), ": ");
  return make("p", { className: "ac-callout ac-bad" }, ...where, message);
}

source.addEventListener("input", () => {
  numberLines();
  clearTimeout(timer);
  timer = setTimeout(check, PAUSE_MS);
});

source.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing) return;
  const before = source.value.slice(0, source.selectionStart).split("\n").at(-1);
  const indent = before.match(/^ *(- (?=[\w-]+:))?/)[0].replace("-", " ") + (/:( [|>]-?)?$/.test(before) ? "  " : "");
  event.preventDefault();
  document.execCommand("insertText", false, `\n${indent}`); // the one way that can be undone
});

document.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
});

const warn = (event) => isUnsaved() && event.preventDefault();
addEventListener("beforeunload", warn);
form.addEventListener("submit", () => removeEventListener("beforeunload", warn));

numberLines();
check();
