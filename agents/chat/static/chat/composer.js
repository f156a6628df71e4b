// Where a person writes. Its one button sends, or stops while an answer is coming.

const IME_KEY_CODE = 229; // Safari ends a composition before it reports the Enter that did so
const touch = matchMedia("(pointer: coarse)");

export class Composer {
  #field;
  #button;
  #isBusy = false;
  #hasFiles = false;

  constructor(form, { send, stop }) {
    this.#field = form.querySelector("textarea");
    this.#button = form.querySelector(".submit");
    const submit = () => {
      const text = this.#field.value;
      if (this.#isBusy || this.#isEmpty) return;
      this.#write("");
      send(text);
    };
    this.#button.onclick = ({ detail: clicks }) => {
      if (!this.#isBusy) submit();
      else if (clicks < 2) stop(); // a double click on Send is not a Stop
      this.focus();
    };
    this.#field.oninput = () => this.#draw();
    this.#field.onkeydown = (event) => {
      if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
      if (event.key === "Escape" && this.#isBusy) stop();
      if (event.key !== "Enter" || event.shiftKey || touch.matches) return;
      event.preventDefault();
      submit();
    };
    this.#draw();
  }

  set busy(isBusy) {
    this.#isBusy = isBusy;
    this.#draw();
  }

  set hasFiles(hasFiles) {
    this.#hasFiles = hasFiles;
    this.#draw();
  }

  get #isEmpty() {
    return !this.#hasFiles && !this.#field.value.trim();
  }

  /** Gives back a message that was not taken, ahead of anything written since. */
  restore(text) {
    this.#write([text, this.#field.value].filter(Boolean).join("\n\n"));
  }

  focus() {
    if (!touch.matches) this.#field.focus(); // a phone would raise its keyboard over the answer
  }

  #write(text) {
    this.#field.value = text;
    this.#draw();
  }

  #draw() {
    const [button, field] = [this.#button, this.#field];
    button.title = button.ariaLabel = this.#isBusy ? "Stop" : "Send";
    button.firstElementChild.className = `icon ${this.#isBusy ? "stop" : "send"}`;
    button.disabled = !this.#isBusy && this.#isEmpty;
    field.style.height = "";
    if (field.value) field.style.height = `${field.scrollHeight}px`;
  }
}
