// A button for each server that waits for this person to connect their account.

import { element, icon } from "../elements.js";

const SERVER = /the server “([\w-]+)”/;

// The tab in which a person connects says so here when it is done.
const connections = new BroadcastChannel("connections");

export function connect(answer) {
  const offered = new Set();
  return {
    note({ code, message }) {
      const server = code === "not_connected" && message.match(SERVER)?.[1];
      if (!server || answer.isChild || offered.has(server)) return;
      offered.add(server);
      answer.footer.before(offer(server, answer.chat));
    },
  };
}

function offer(server, chat) {
  const action = `/connections/${server}/connect/`;
  const { name, value } = document.querySelector("[name=csrfmiddlewaretoken]");
  const form = element(
    "form",
    { className: "connect", method: "post", action, target: "_blank", rel: "noopener" },
    element("input", { type: "hidden", name, value }),
    element("button", { className: "plain" }, `Connect ${server}`),
  );
  connections.addEventListener("message", ({ data }) => {
    if (data !== server) return;
    const again = { type: "button", className: "plain if-last", onclick: () => chat.retry() };
    form.replaceChildren(
      element("span", { role: "status" }, icon("check"), `Connected to ${server}`),
      element("button", again, "Ask again"),
    );
  });
  return form;
}
