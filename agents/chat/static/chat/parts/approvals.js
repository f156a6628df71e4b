// Guarded calls anywhere in the run's tree, each a card with its exact arguments.

import { element, icon } from "../elements.js";

const MARKS = { pending: "clock", approved: "check" };

export function approvals(answer) {
  const cards = new Map();
  return {
    approval(frame) {
      if (!cards.has(frame.id)) cards.set(frame.id, answer.body.appendChild(element("div")));
      const card = cards.get(frame.id);
      // Drawing it again would lose a reason that is being typed.
      if (card.firstChild?.dataset.status !== frame.status) card.replaceChildren(draw(answer.chat, frame));
    },
  };
}

function draw(chat, approval) {
  const isPending = approval.status === "pending";
  const title = [icon(MARKS[approval.status] ?? "close"), element("strong", {}, approval.outcome)];
  const asks = element("p", { className: "asks" }, approval.path.join(" › "), isPending ? " wants to call " : " asked to call ", element("code", {}, approval.tool));
  const given = element("dl", { dir: "ltr" }, ...approval.arguments.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]));
  const reason = approval.reason && element("p", { className: "reason", dir: "auto" }, approval.reason);
  const card = isPending
    ? element("section", { ariaLabel: "Approval" }, element("header", {}, ...title, expiry(approval)), asks, given, choices(chat, approval))
    : element("details", {}, element("summary", {}, ...title, element("span", { className: "what" }, approval.tool), icon("chevron")), asks, reason, given);
  card.className = "approval";
  card.dataset.status = approval.status;
  return card;
}

function expiry({ expires_at }) {
  const when = new Date(expires_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return element("time", { dateTime: expires_at }, `Expires ${when}`);
}

function choices(chat, { id, may_decide, waiting_for }) {
  const row = element("fieldset", { className: "choices" });
  const button = (label, className, act) => {
    const onclick = async () => {
      row.disabled = true;
      await act();
      row.disabled = false;
    };
    return element("button", { type: "button", className: `plain ${className}`, onclick }, label);
  };
  if (may_decide) {
    const reason = element("input", { placeholder: "Reason (optional)", ariaLabel: "Reason", dir: "auto" });
    const decide = (approve) => () => chat.decide(id, approve, reason.value);
    row.append(reason, button("Deny", "", decide(false)), button("Approve", "primary", decide(true)));
  } else {
    row.append(element("p", {}, `Waiting for ${waiting_for}.`), button("Cancel", "", () => chat.stop()));
  }
  return row;
}
