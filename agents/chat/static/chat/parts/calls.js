// Tool calls, each a line that unfolds into its arguments and its result or passages.

import { codeBlock } from "../code.js";
import { element, icon } from "../elements.js";
import { passagesOf } from "../passages.js";

const STATES = {
  sent: ["spinner", "Running"],
  waiting: ["clock", "Waiting"],
  succeeded: ["check", ""],
  failed: ["alert", "Failed"],
  unanswered: ["alert", "No result"],
};

export function calls(answer) {
  const shown = new Map();
  return {
    call(frame) {
      if (!shown.has(frame.number)) shown.set(frame.number, new Call(answer));
      shown.get(frame.number).show(frame);
    },
    ended() {
      for (const call of shown.values()) {
        if (call.frame.status === "sent") call.show({ ...call.frame, status: "unanswered" });
      }
    },
  };
}

class Call {
  #answer;
  #summary = element("summary");
  #inside = element("div");
  #fold = element("details", { className: "call" }, this.#summary, this.#inside);

  constructor(answer) {
    this.#answer = answer;
    this.#fold.ontoggle = () => this.#fill();
    answer.body.append(this.#fold);
  }

  show(frame) {
    this.frame = frame;
    const [mark, words] = STATES[frame.status];
    this.#fold.dataset.status = frame.status;
    this.#summary.replaceChildren(
      icon(mark),
      element("strong", {}, frame.tool),
      element("span", { className: "server" }, frame.server),
      element("span", { className: "state" }, words || duration(frame.seconds)),
      icon("chevron"),
    );
    this.#fill();
  }

  #fill() {
    if (!this.#fold.open) return;
    const { arguments: given, result, passages: hits } = this.frame;
    const found = (passages) => hits.flatMap((hit) => passages.find((p) => p.chunk === hit) ?? []);
    const outcome = hits.length ? passagesOf(this.#answer.run, found) : result && value("Result", result);
    this.#inside.replaceChildren(value("Arguments", given), outcome);
  }
}

const duration = (seconds) =>
  seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;

// Shown as it was sent: parsing JSON to indent it would round its long numbers.
const value = (caption, text) => codeBlock(text, /^\s*[[{]/.test(text) ? "json" : "", caption);
