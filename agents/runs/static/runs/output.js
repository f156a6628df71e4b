// A run's output, or any other JSON, as fields and tables, with its JSON a click away. The chat uses it too.

import { readExactly } from "./exact-json.js";

const MAX_COLUMNS = 8;

export function outputView(json) {
  const { value, indented } = readExactly(json);
  const code = make("pre", indented);
  code.tabIndex = 0;
  return classed("output", make("div", shown(value), make("details", make("summary", "JSON"), code)));
}

function shown(value) {
  if (Array.isArray(value)) return value.length ? listed(value) : nothing();
  if (isRecord(value)) return value.size ? fields(value) : nothing();
  if (value === null || value === "") return nothing();
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return make("bdi", value);
}

function fields(record) {
  const rows = [...record].map(([key, value]) => {
    const row = make("div", make("dt", label(key)), make("dd", shown(value)));
    return isRecord(value) || (Array.isArray(value) && value.some(isRecord)) ? classed("wide", row) : row;
  });
  return make("dl", ...rows);
}

function listed(items) {
  const keys = items.every(isRecord) ? [...new Set(items.flatMap((item) => [...item.keys()]))] : [];
  if (!keys.length || keys.length > MAX_COLUMNS) return make("ul", ...items.map((item) => make("li", shown(item))));
  const cell = (item, key) => make("td", shown(item.get(key) ?? null));
  const head = make("tr", ...keys.map((key) => make("th", label(key))));
  const rows = items.map((item) => make("tr", ...keys.map((key) => cell(item, key))));
  const scrolling = make("div", make("table", make("thead", head), make("tbody", ...rows)));
  scrolling.tabIndex = 0;
  return classed("rows", scrolling);
}

const isRecord = (value) => value instanceof Map;
const label = (key) => key.replaceAll("_", " ").replace(/^./u, (first) => first.toUpperCase());
const nothing = () => classed("nothing", make("span", "—"));
const classed = (className, made) => Object.assign(made, { className });

function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** Redraws each `[data-output]` that holds a JSON object or list. Any other text stays as it is. */
export function showOutputs(within) {
  for (const block of within.querySelectorAll("[data-output]")) {
    if (!/^\s*[[{]/.test(block.textContent)) continue;
    try {
      block.replaceChildren(outputView(block.textContent));
    } catch {
      continue; // it only begins like JSON, was cut short, or is too deep
    }
    block.classList.replace("ac-block", "output-block");
    delete block.dataset.output;
    // A page that keeps itself up to date keeps a fold open by its id.
    if (block.id) block.querySelector("details").id = `${block.id}-json`;
  }
}

showOutputs(document);
