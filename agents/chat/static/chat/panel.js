// The panel beside the thread. It shows one thing at a time, and covers a narrow chat.

export class Panel {
  #root;
  #opener;

  constructor(root) {
    this.#root = root;
    root.querySelector(".shut").onclick = () => this.close();
    root.onkeydown = (event) => event.key === "Escape" && this.close();
  }

  shows(content) {
    return !this.#root.hidden && this.#root.contains(content);
  }

  show(title, content) {
    const focused = this.#root.getRootNode().activeElement;
    if (!this.#root.contains(focused)) this.#opener = focused;
    this.#root.querySelector("h2").textContent = title;
    this.#root.querySelector(".inside").replaceChildren(content);
    this.#root.hidden = false;
    this.#root.focus();
  }

  close() {
    if (this.#root.hidden) return;
    this.#root.hidden = true;
    this.#opener?.focus();
  }
}
