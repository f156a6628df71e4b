// Tool calls, each a line that unfolds into its arguments and its result or passages.
// A call to a sub-agent unfolds into that agent's own answer, which may have calls in turn.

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
    progress: (frame) => shown.get(frame.number)?.showProgress(frame),
    child: (frame) => shown.get(frame.number)?.passOn(frame),
    ended({ status }) {
      const unfinished = status === "waiting" ? ["sent"] : ["sent", "waiting"];
      for (const call of shown.values()) {
        if (unfinished.includes(call.frame.status)) call.show({ ...call.frame, status: "unanswered" });
      }
    },
  };
}

class Call {
  #answer;
  #child;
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
      frame.whole_result ? linkTo(frame.whole_result) : "",
      element("span", { className: "state" }, words || duration(frame.seconds)),
      icon("chevron"),
    );
    this.#fill();
  }

  showProgress({ message, fraction }) {
    if (this.frame.status !== "sent") return;
    const bar = fraction === null ? "" : element("progress", { value: fraction, ariaLabel: "Progress" });
    this.#summary.querySelector(".state").replaceChildren(element("bdi", {}, message || "Running"), bar);
  }

  passOn({ child: run, agent, frame }) {
    if (!this.#child) {
      this.#child = this.#answer.child({ run, agent });
      this.#fold.append(this.#child.element);
      this.#fold.open ||= ["sent", "waiting"].includes(this.frame.status);
      this.#fill();
    }
    this.#child.take(frame);
  }

  #fill() {
    if (!this.#fold.open) return;
    const { arguments: given, result, passages: hits } = this.frame;
    if (this.#child) return this.#inside.replaceChildren(question(given));
    const found = (passages) => hits.flatMap((hit) => passages.find((p) => p.chunk === hit) ?? []);
    const outcome = hits.length ? passagesOf(this.#answer.run, found) : result && value("Result", result);
    this.#inside.replaceChildren(value("Arguments", given), outcome);
  }
}

const linkTo = (href) =>
  element("a", { className: "whole", href, target: "_blank", rel: "noopener" }, "Open the whole result");

const question = (given) =>
  element("p", { className: "asked", dir: "auto" }, JSON.parse(given).question);

const duration = (seconds) =>
  seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`;

// Shown as it was sent: parsing JSON to indent it would round its long numbers.
const value = (caption, text) => codeBlock(text, /^\s*[[{]/.test(text) ? "json" : "", caption);
