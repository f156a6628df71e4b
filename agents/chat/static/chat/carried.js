// The answer to /context: what the agent would carry into its next turn.

import { api } from "./api.js";
import { element, icon } from "./elements.js";

export const asksForContext = (text) => text.trim().toLowerCase() === "/context";

/** An element that fills itself. Either argument may be null. */
export function carriedBy(agent, conversation) {
  const view = element("div", { className: "carried" }, icon("spinner"));
  const query = new URLSearchParams(Object.entries({ agent, conversation }).filter(([, value]) => value));
  api("GET", `/api/v1/context?${query}`).then(
    (report) => view.replaceChildren(...draw(report)),
    (error) => view.replaceChildren(element("p", { role: "alert" }, error.message)),
  );
  return view;
}

function draw({ agent, estimated_tokens, parts, notes }) {
  const total = `${agent} carries about ${estimated_tokens.toLocaleString()} tokens into its next turn.`;
  return [
    element("p", {}, total),
    element("table", {}, ...parts.map(row)),
    ...notes.map(({ message }) => element("p", { className: "remark" }, message)),
  ];
}

function row({ label, detail, estimated_tokens }) {
  const about = element("th", { scope: "row" }, label, element("small", { dir: "auto" }, detail));
  return element("tr", {}, about, element("td", {}, estimated_tokens.toLocaleString()));
}
