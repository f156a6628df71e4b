// Edits the output contract field by field. The schema's text is what is saved.

import { NESTED, TYPES, read, retype, write } from "./contract.js";

const linesOf = (text) => [...new Set(text.split("\n").map((line) => line.trim()).filter(Boolean))];

class ContractBuilder extends HTMLElement {
  connectedCallback() {
    this.box = this.querySelector("[name=output_schema]");
    this.list = this.querySelector("ul");
    this.box.addEventListener("refilled", () => this.#show(this.view));
    this.querySelector(".segments").onchange = ({ target }) => this.#show(target.value);
    this.querySelector("#add-field").onclick = () => {
      const field = { name: "", type: "string", keys: { type: "string" }, required: true };
      this.contract.fields.push(field);
      this.list.append(this.#row(field));
      this.list.lastChild.querySelector("input").focus();
    };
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
    this.list.replaceChildren(...(hasFields ? this.contract.fields : []).map((field) => this.#row(field)));
  }

  #row(field) {
    const row = this.querySelector("template").content.firstElementChild.cloneNode(true);
    const parts = [...row.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
    const { name, type, required, description, choices } = Object.fromEntries(parts);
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
    choices.hidden = field.type !== "choice";

    // Each control writes only its own key.
    name.oninput = () => (field.name = name.value.trim());
    required.oninput = () => (field.required = required.checked);
    description.oninput = () => (field.keys.description = description.value || undefined);
    choices.oninput = () => (field.keys.enum = linesOf(choices.value));
    type.oninput = () => {
      retype(field, type.value);
      choices.hidden = field.type !== "choice";
      if (!choices.hidden) choices.oninput();
    };
    row.oninput = () => this.#write();
    row.querySelector("button").onclick = () => {
      this.contract.fields = this.contract.fields.filter((other) => other !== field);
      row.remove();
      this.#write();
      this.querySelector("#add-field").focus();
    };
    return row;
  }

  #write() {
    const { fields } = this.contract;
    fields.forEach(({ name, type, keys }, at) => {
      const part = (key) => this.list.children[at].querySelector(`[data-part=${key}]`);
      const isTaken = name && fields.slice(0, at).some((other) => other.name === name);
      part("name").setCustomValidity(isTaken ? "Another field has this name." : name ? "" : "Name this field, or remove it.");
      part("choices").setCustomValidity(type === "choice" && !keys.enum.length ? "List its choices." : "");
    });
    this.box.value = write(this.contract);
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

customElements.define("contract-builder", ContractBuilder);
