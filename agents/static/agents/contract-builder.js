// Edits a JSON Schema field by field. The schema's text is what is saved, and only an edit rewrites it.

import { showNames } from "./contract/rows.js";
import { SHARED, parts, read, write } from "./contract/text.js";

class ContractBuilder extends HTMLElement {
  connectedCallback() {
    this.box = this.querySelector(".written textarea");
    this.box.addEventListener("refilled", () => this.#show(this.view));
    this.querySelector(".segments").onchange = ({ target }) => this.#show(target.value);
    this.querySelector(".built").oninput = () => this.write();
    this.#show(this.dataset.view ?? "fields");
  }

  #show(wanted) {
    const root = read(this.box.value);
    this.view = this.dataset.view = root ? wanted : "schema";
    const hasFields = this.view === "fields";
    for (const radio of this.querySelectorAll("[type=radio]")) radio.checked = radio.value === this.view;
    this.querySelector(".built").hidden = !hasFields;
    this.querySelector(".written").hidden = hasFields;
    this.querySelector("[role=status]").textContent =
      wanted === this.view ? "" : "This cannot be shown as fields without changing it.";

    this.root = hasFields ? root : read(""); // a hidden row must not hold the form back
    this.sharedKey = SHARED.find((key) => key in this.root) ?? SHARED[0];
    // A group that was stored with no fields may be saved again.
    this.emptyGroups = new Set([...parts(this.root)].map(([{ properties }]) => properties).filter((each) => !each?.length));
    showNames(this, this.querySelector(".built"), this.root, "properties");
    showNames(this, this.querySelector(".shared"), this.root, this.sharedKey);
    this.#refresh();
  }

  #refresh() {
    const { root } = this;
    const shared = new Map([...(root[this.sharedKey] ?? [])].map(({ name, schema }) => [schema, `Shape: ${name}`]));
    shared.set(root, "Like the whole answer");
    const paths = new Map(parts(root));
    for (const { row } of this.querySelectorAll(".built li")) row.refresh(shared, paths);
    this.querySelector(".shared").hidden = !root.properties.length && shared.size === 1;
  }

  write() {
    this.#refresh();
    this.box.value = this.root.properties.length ? write(this.root) : "";
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

customElements.define("contract-builder", ContractBuilder);
