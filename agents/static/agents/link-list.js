// An agent's skills or sub-agents. The hidden text, a link on each line, is what is saved.

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

class LinkList extends HTMLElement {
  connectedCallback() {
    this.box = this.querySelector("textarea");
    this.search = this.querySelector("[type=search]");
    this.found = this.querySelector(".found");
    this.box.addEventListener("refilled", () => this.#draw());
    this.search.oninput = this.search.onclick = () => this.#find();
    this.onkeydown = (event) => this.#steer(event);
    this.found.onmousedown = (event) => event.preventDefault(); // the box keeps the focus
    this.addEventListener("focusout", ({ relatedTarget }) => {
      if (relatedTarget !== this.search && !this.found.contains(relatedTarget)) this.#close();
    });
    this.#draw();
  }

  get links() {
    return this.box.value.split("\n").filter(Boolean).map((line) => line.split(" "));
  }

  set links(links) {
    this.box.value = links.map((link) => link.join(" ")).join("\n");
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #draw() {
    const rows = this.links.map(([name, load], at) => {
      const row = this.querySelector("template").content.cloneNode(true);
      const [label, select, remove] = [".fill", "select", "button"].map((s) => row.querySelector(s));
      label.textContent = name;
      remove.ariaLabel = `Remove ${name}`;
      remove.onclick = () => this.#change(this.links.toSpliced(at, 1));
      if (select) {
        Object.assign(select, { value: load ?? "always", ariaLabel: `When ${name} is loaded` });
        select.onchange = () => (this.links = this.links.with(at, [name, select.value]));
      }
      return row;
    });
    this.querySelector("ul").replaceChildren(...rows);
  }

  #change(links) {
    this.links = links;
    this.#draw();
    this.search.value = "";
    this.search.focus();
    this.#close();
  }

  #close() {
    this.asking?.abort();
    this.found.hidden = true;
    this.found.replaceChildren();
  }

  async #find() {
    this.asking?.abort();
    const { signal } = (this.asking = new AbortController());
    const url = `${this.getAttribute("source")}?${new URLSearchParams({ search: this.search.value })}`;
    const answer = await fetch(url, { signal }).then((response) => response.json()).catch(() => null);
    if (signal.aborted) return;
    const isNew = ({ name }) => !this.links.some(([linked]) => linked === name);
    const offers = (answer?.results ?? []).filter(isNew).map((match) => this.#offer(match));
    let remark = offers.length ? "" : "Nothing to add.";
    if (answer?.has_more) remark = "Type to narrow the list.";
    if (!answer) remark = "The search failed. Try again.";
    this.found.replaceChildren(...offers, element("p", { className: "ac-hint", role: "status", textContent: remark }));
    this.found.hidden = false;
  }

  #offer({ name, summary }) {
    const hasLoads = this.querySelector("template").content.querySelector("select");
    const onclick = () => this.#change([...this.links, hasLoads ? [name, "always"] : [name]]);
    const button = element("button", { type: "button", onclick });
    button.append(
      element("span", { className: "ac-strong", textContent: name }),
      element("span", { className: "ac-hint fill clip", textContent: summary }),
    );
    return button;
  }

  #steer(event) {
    const stops = [this.search, ...this.found.querySelectorAll("button")];
    const at = stops.indexOf(event.target);
    if (at < 0 || event.isComposing) return;
    if (event.key === "ArrowDown") this.found.hidden ? this.#find() : stops[at + 1]?.focus();
    else if (event.key === "ArrowUp") stops[at - 1]?.focus();
    else if (event.key === "Enter") stops[at || 1]?.click();
    else if (event.key === "Escape") {
      this.search.focus();
      this.#close();
    } else return;
    event.preventDefault();
  }
}

customElements.define("link-list", LinkList);
