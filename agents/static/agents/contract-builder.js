// Edits a JSON Schema field by field. The schema's text is what is saved.

import { NESTED, TYPES, isGroup, read, retype, write } from "./contract.js";

const linesOf = (text) => [...new Set(text.split("\n").map((line) => line.trim()).filter(Boolean))];

class ContractBuilder extends HTMLElement {
  connectedCallback() {
    this.box = this.querySelector(".written textarea");
    this.box.addEventListener("refilled", () => this.#show(this.view));
    this.querySelector(".segments").onchange = ({ target }) => this.#show(target.value);
    this.#show(this.dataset.view ?? "fields");
  }

  #show(wanted) {
    this.contract = read(this.box.value);
    this.view = this.dataset.view = this.contract ? wanted : "schema";
    const hasFields = this.view === "fields";
    for (const radio of this.querySelectorAll("[type=radio]")) radio.checked = radio.value === this.view;
    this.querySelector(".built").hidden = !hasFields;
    this.querySelector(".written").hidden = hasFields;
    this.querySelector("[role=status]").textContent =
      wanted === this.view ? "" : "This cannot be shown as fields without changing it.";
    this.#list(this.querySelector(".built"), hasFields ? this.contract.fields : []);
  }

  /** `holder` has a list, and a button that adds to it. */
  #list(holder, fields) {
    const [list, add] = holder.children;
    const rowOf = (field) =>
      this.#row(field, () => {
        fields.splice(fields.indexOf(field), 1);
        add.focus();
      });
    list.replaceChildren(...fields.map(rowOf));
    add.onclick = () => {
      fields.push({ name: "", type: "string", keys: { type: "string" }, fields: [], required: true });
      list.append(rowOf(fields.at(-1)));
      list.lastChild.querySelector("input").focus();
    };
  }

  #row(field, onRemove) {
    const row = this.querySelector("template").content.firstElementChild.cloneNode(true);
    const parts = [...row.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
    field.parts = Object.fromEntries(parts);
    const { name, type, required, description, choices, group, remove } = field.parts;
    type.append(...Object.entries(TYPES).map(([value, { label }]) => new Option(label, value)));
    if (field.type === NESTED) {
      type.replaceChildren(new Option("See the schema", NESTED));
      type.disabled = true;
    }
    name.value = field.name;
    type.value = field.type;
    required.checked = field.required;
    description.value = field.keys.description ?? "";
    choices.value = field.type === "choice" ? field.keys.enum.join("\n") : "";
    const reveal = () => {
      choices.hidden = field.type !== "choice";
      group.hidden = !isGroup(field.type);
      this.#list(group, group.hidden ? [] : field.fields);
    };
    reveal();

    // Each control writes only its own key.
    name.oninput = () => (field.name = name.value.trim());
    required.oninput = () => (field.required = required.checked);
    description.oninput = () => (field.keys.description = description.value || undefined);
    choices.oninput = () => (field.keys.enum = linesOf(choices.value));
    type.oninput = () => {
      retype(field, type.value);
      reveal();
      if (!choices.hidden) choices.oninput();
    };
    row.oninput = () => this.#write();
    remove.onclick = () => {
      row.remove();
      onRemove();
      this.#write();
    };
    return row;
  }

  #write() {
    markMistakes(this.contract.fields);
    this.box.value = write(this.contract);
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

function markMistakes(fields) {
  fields.forEach(({ name, type, keys, parts, fields: inner }, at) => {
    const isTaken = name && fields.slice(0, at).some((other) => other.name === name);
    parts.name.setCustomValidity(isTaken ? "Another field has this name." : name ? "" : "Name this field, or remove it.");
    parts.choices.setCustomValidity(type === "choice" && !keys.enum.length ? "List its choices." : "");
    parts.type.setCustomValidity(isGroup(type) && !inner.some((each) => each.name) ? "Add a field to this group." : "");
    if (isGroup(type)) markMistakes(inner);
  });
}

customElements.define("contract-builder", ContractBuilder);
