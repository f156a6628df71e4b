// Suggests targets for the chosen kind of chained action.

const PLACEHOLDERS = {
  tool: "server.tool",
  handler: "A registered handler",
  pg_function: "An allowed function",
  workflow: "A workflow's name",
};

class ActionTargets extends HTMLElement {
  connectedCallback() {
    this.fields = this.closest("form").elements;
    this.fields.action_kind.onchange = () => this.#suggest();
    this.#suggest();
  }

  #suggest() {
    const kind = this.fields.action_kind.value;
    const names = JSON.parse(this.querySelector("script").textContent)[kind] ?? [];
    this.querySelector("datalist").replaceChildren(...names.map((name) => new Option(name)));
    this.fields.action_target.placeholder = PLACEHOLDERS[kind] ?? "";
  }
}

customElements.define("action-targets", ActionTargets);
