// Thumbs up and down on a finished answer, and a comment for the agent's authors.

import { api } from "../api.js";
import { element, iconButton } from "../elements.js";

const MAX_COMMENT_CHARS = 2000;
const THUMBS = {
  up: { label: "Thumbs up", prompt: "What was good? (optional)" },
  down: { label: "Thumbs down", prompt: "What went wrong? (optional)" },
};

export function feedback(answer) {
  let thumbs;
  return {
    ended({ status }) {
      if (!answer.run || answer.isChild || status === "waiting") return;
      thumbs ??= new Thumbs(answer.run);
      answer.footer.append(...Object.values(thumbs.buttons));
      answer.footer.after(thumbs.remark);
    },
    feedback: (given) => thumbs?.show(given),
  };
}

class Thumbs {
  buttons = {};
  #note = element("div");
  #state = element("p", { role: "status" });
  remark = element("div", { className: "remark" }, this.#note, this.#state);
  #given = null;
  #queue = Promise.resolve();
  #url;

  constructor(run) {
    this.#url = `/api/v1/runs/${run}/feedback`;
    for (const [rating, { label }] of Object.entries(THUMBS)) {
      this.buttons[rating] = iconButton(`thumb-${rating}`, label, () => this.#press(rating));
    }
    this.show(null);
  }

  show(given) {
    this.#given = given;
    for (const [rating, button] of Object.entries(this.buttons)) {
      button.ariaPressed = String(rating === given?.rating);
    }
    const properties = { type: "button", title: "Edit your comment", dir: "auto", onclick: () => this.#ask() };
    this.#note.replaceChildren(given?.comment ? element("button", properties, given.comment) : "");
  }

  /** Pressing the same thumb again takes it back. */
  #press(rating) {
    this.#inOrder(async () => {
      if (rating === this.#given?.rating) return this.show(await api("DELETE", this.#url));
      const typed = this.#note.querySelector("textarea")?.value;
      this.show(await api("PUT", this.#url, { rating }));
      this.#ask(typed);
    });
  }

  #ask(value = this.#given.comment) {
    const { rating } = this.#given;
    const placeholder = THUMBS[rating].prompt;
    const field = element("textarea", { value, placeholder, ariaLabel: "Comment", maxLength: MAX_COMMENT_CHARS, rows: 2, dir: "auto" });
    const close = (given) => {
      this.show(given);
      this.buttons[rating].focus();
    };
    const form = element(
      "form",
      {},
      field,
      element("p", {}, "The agent's authors will see this, with the conversation."),
      element("button", { type: "button", className: "plain", onclick: () => close(this.#given) }, "Not now"),
      element("button", { className: "plain primary" }, "Send comment"),
    );
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#inOrder(async () => {
        close(await api("PUT", this.#url, { rating, comment: field.value }));
        this.#state.textContent = "Thank you.";
      });
    };
    form.onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === "Escape") close(this.#given);
      if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
    };
    this.#note.replaceChildren(form);
    field.focus({ preventScroll: true });
    form.scrollIntoView({ block: "nearest" });
  }

  #inOrder(action) {
    this.#state.textContent = "";
    this.#queue = this.#queue.then(action).catch(({ message }) => {
      this.#state.textContent = `Not saved. ${message}`;
    });
  }
}
