// Lets a server's allowlist, and the tools that need approval, be ticked from its live list.
// The typed names are what is saved.

class ToolPicker extends HTMLElement {
  #hasAsked = false;

  connectedCallback() {
    this.addEventListener("change", () => this.#askIfNeeded());
    this.querySelector("details").addEventListener("toggle", () => this.#askIfNeeded());
    for (const list of this.#lists) {
      list.querySelector(".offered").addEventListener("input", () => writeNames(list));
    }
    this.#askIfNeeded();
  }

  get #lists() {
    return this.querySelectorAll(".tool-list");
  }

  async #askIfNeeded() {
    if (this.#hasAsked || !this.querySelector("[value=some]:checked, details[open]")) return;
    this.#hasAsked = true;
    this.#say("Asking the server for its tools…");
    const { tools, error } = await fetch(this.getAttribute("source"))
      .then((response) => response.json())
      .catch(() => ({ error: { message: "The tools could not be listed." } }));
    this.#say(error?.message ?? (tools.length ? "" : "The server offers no tools."));
    if (tools) for (const list of this.#lists) offer(list, tools);
  }

  #say(words) {
    for (const status of this.querySelectorAll("[role=status]")) status.textContent = words;
  }
}

function offer(list, tools) {
  const typed = list.querySelector("textarea").value.split("\n");
  const chosen = new Set(typed.map((name) => name.trim()).filter(Boolean));
  const descriptions = new Map(tools.map((tool) => [tool.name, tool.description]));
  for (const name of chosen) {
    if (!descriptions.has(name)) descriptions.set(name, "The server does not offer this now.");
  }
  const rows = [...descriptions].map(([name, text]) => row(name, text, chosen.has(name)));
  list.querySelector(".offered").replaceChildren(...rows);
  list.querySelector(".typed").hidden = true;
}

function writeNames(list) {
  const ticked = [...list.querySelectorAll(".offered :checked")];
  list.querySelector("textarea").value = ticked.map((box) => box.value).join("\n");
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
