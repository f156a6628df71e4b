// The chained action after an answer. A worker fires it, so the page asks until it has ended.

import { api } from "../api.js";
import { element, icon } from "../elements.js";

const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 10_000;
const STATES = {
  queued: ["spinner", "Waiting to start"],
  running: ["spinner", "Running"],
  waiting: ["clock", "Needs approval"],
  succeeded: ["check", "Done"],
  failed: ["alert", "Failed"],
  interrupted: ["alert", "Interrupted"],
};

export function chained(answer) {
  const card = element("div", { className: "chained", role: "status" });
  const url = () => `/api/v1/runs/${answer.run}/action`;

  function show(action, pause = FIRST_PAUSE_MS) {
    const [mark, state] = STATES[action.status];
    const name = element("strong", {}, action.target ?? "Chained action");
    const line = element("div", {}, icon(mark), name, element("span", {}, state));
    if (action.can_retry) line.append(element("button", { type: "button", onclick: (click) => retry(click, action) }, "Retry action"));
    if (action.status === "waiting") line.append(element("a", { href: "/chat/approvals", target: "_blank", rel: "noopener" }, "Approvals"));
    const words = action.error?.message ?? action.result;
    card.dataset.status = action.status;
    card.replaceChildren(line, ...(words ? [element("p", { dir: "auto" }, words)] : []));
    if (mark === "spinner" || action.status === "waiting") setTimeout(() => ask(action, Math.min(2 * pause, LONGEST_PAUSE_MS)), pause);
  }

  async function ask(known, pause) {
    if (card.isConnected) show(await api("GET", url()).catch(() => known), pause);
  }

  async function retry({ target }, known) {
    target.disabled = true;
    // Someone else may have retried it first, so a refusal is followed by a fresh look.
    const action = await api("POST", `${url()}/retry`).catch(() => api("GET", url())).catch((error) => ({ ...known, error }));
    show(action);
  }

  return {
    action(frame) {
      answer.body.append(card);
      show(frame);
    },
  };
}
