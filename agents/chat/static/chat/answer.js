// One run, as a person sees it. What goes inside is up to the modules in parts/.

import { element } from "./elements.js";
import { PARTS } from "./parts/index.js";

export class Answer {
  body = element("div", { className: "body" });
  footer = element("footer");
  element = element("article", { className: "answer" });
  run = null;
  status = "running";
  text = "";
  #name = element("header");
  #parts;

  /** `chat` is the <agent-chat> that shows it. */
  constructor(chat, isChild = false) {
    this.chat = chat;
    this.isChild = isChild;
    if (isChild) this.element.className = "child";
    this.element.append(this.#name, this.body, this.footer);
    this.element.dataset.status = this.status;
    this.#parts = PARTS.map((part) => part(this));
  }

  identify({ run = null, agent }) {
    this.run = run;
    const mark = element("span", { className: "avatar", ariaHidden: "true" }, agent?.[0] ?? "");
    this.#name.replaceChildren(...(agent ? [mark, agent] : []));
  }

  take(frame) {
    if (frame.type === "text") this.text += frame.text;
    if (frame.type === "ended") this.element.dataset.status = this.status = frame.status;
    for (const handlers of this.#parts) handlers[frame.type]?.(frame);
  }

  /** A sub-agent's run, which the caller puts inside the call that began it. */
  child(identity) {
    const child = new Answer(this.chat, true);
    child.identify(identity);
    return child;
  }

  /** Whether `part` is the latest thing in the answer, and so may still grow. */
  endsWith(part) {
    return this.body.lastChild === part;
  }
}
