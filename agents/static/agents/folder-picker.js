// Suggests folders below the list of those that an agent reads, narrowed by what is being typed,
// and warns of any that holds no file, since a mistyped name is saved like any other.

const MOST = 8;

let known; // saving draws the form again, and it should not jump while the paths are fetched

const parts = (path) => path.split("/").filter(Boolean);
const depth = (path) => parts(path).length;
const tidy = (path) => `/${parts(path).join("/")}`;

class FolderPicker extends HTMLElement {
  async connectedCallback() {
    this.box = this.querySelector("textarea");
    this.offer(known);
    const response = await fetch(this.getAttribute("source")).catch(() => null);
    const answer = await response?.json().catch(() => null);
    this.offer((known = answer?.paths ?? known));
  }

  offer(paths) {
    if (!paths) return; // folders can still be typed
    this.paths = paths.sort((a, b) => depth(a) - depth(b));
    this.box.oninput = ({ isTrusted }) => this.suggest(isTrusted);
    this.suggest(document.activeElement === this.box);
  }

  suggest(isTyping) {
    const lines = this.box.value.split("\n");
    const at = this.box.value.slice(0, this.box.selectionStart).split("\n").length - 1;
    const typed = isTyping && !this.paths.includes(lines[at]) ? lines[at].trim() : "";
    if (typed) lines.splice(at, 1);
    const chosen = lines.map((line) => line.trim()).filter(Boolean);
    const isRead = (path) => chosen.some((each) => `${path}/`.startsWith(each.replace(/\/?$/, "/")));
    const offered = this.paths.filter(
      (path) => !isRead(path) && path.toLowerCase().includes(typed.toLowerCase()),
    );
    const buttons = offered.slice(0, MOST).map((path) =>
      Object.assign(document.createElement("button"), {
        type: "button",
        className: "ac-button ac-small clip",
        textContent: path === "/" ? "+ / (every folder)" : `+ ${path}`,
        onclick: () => this.choose([...chosen, path]),
      }),
    );
    this.querySelector(".suggested").replaceChildren(...buttons);
    this.warnOf(chosen.filter((path) => !this.paths.includes(tidy(path))));
  }

  warnOf(empty) {
    const warning = this.querySelector("[role=status]");
    warning.hidden = !empty.length;
    warning.textContent = `There are no files that you can read in ${empty.join(", ")}. Check the name, or add some.`;
  }

  choose(paths) {
    this.box.value = `${paths.join("\n")}\n`;
    this.box.focus();
    this.box.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

customElements.define("folder-picker", FolderPicker);
