// Lets a server's allowlist be ticked from its live list. The typed names are what is saved.

class ToolPicker extends HTMLElement {
  #hasAsked = false;

  connectedCallback() {
    this.addEventListener("change", () => this.#askIfNeeded());
    this.querySelector(".offered").addEventListener("input", () => this.#writeNames());
    this.#askIfNeeded();
  }

  async #askIfNeeded() {
    if (this.#hasAsked || !this.querySelector("[value=some]:checked")) return;
    this.#hasAsked = true;
    const status = this.querySelector("[role=status]");
    status.textContent = "Asking the server for its tools…";
    const { tools, error } = await fetch(this.getAttribute("source"))
      .then((response) => response.json())
      .catch(() => ({ error: { message: "The tools could not be listed." } }));
    status.textContent = error?.message ?? (tools.length ? "" : "The server offers no tools.");
    if (tools) this.#offer(tools);
  }

  #offer(tools) {
    const typed = this.querySelector("textarea").value.split("\n");
    const chosen = new Set(typed.map((name) => name.trim()).filter(Boolean));
    const descriptions = new Map(tools.map((tool) => [tool.name, tool.description]));
    for (const name of chosen) {
      if (!descriptions.has(name)) descriptions.set(name, "The server does not offer this now.");
    }
    const rows = [...descriptions].map(([name, text]) => row(name, text, chosen.has(name)));
    this.querySelector(".offered").replaceChildren(...rows);
    this.querySelector(".typed").hidden = true;
  }

  #writeNames() {
    const ticked = [...this.querySelectorAll(".offered :checked")];
    this.querySelector("textarea").value = ticked.map((box) => box.value).join("\n");
  }
}

function row(name, description, checked) {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const label = element("label", { title: description });
  label.append(
    element("input", { type: "checkbox", value: name, checked }),
    element("code", { textContent: name }),
    element("span", { className: "ac-hint fill clip", textContent: description }),
  );
  return label;
}

customElements.define("tool-picker", ToolPicker);
