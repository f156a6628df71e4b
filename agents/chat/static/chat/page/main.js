// The chat page: keeps the address, the list and the picker in step with <agent-chat>.

import "../agent-chat.js";
import { Conversations } from "./conversations.js";
import "./finder.js";
import { recount } from "./inbox-count.js";
import { pick } from "./picker.js";

const chat = document.querySelector("agent-chat");
const sidebar = document.getElementById("sidebar");
const menu = document.getElementById("menu");
const remember = document.getElementById("remember");
const conversations = new Conversations();

const addressOf = (conversation) => `/chat/${conversation ?? ""}`;

/** The address may name a run, after a `#`. */
function open({ pathname, hash }) {
  chat.open(pathname.split("/")[2] || null);
  if (hash) chat.reveal(hash.slice(1));
}

function go(link) {
  if (location.pathname !== link.pathname) history.pushState(null, "", link.pathname);
  showDrawer(false);
  open(link);
  chat.focus();
}

function showPlace() {
  if (location.pathname !== addressOf(chat.conversation)) {
    history.replaceState(null, "", addressOf(chat.conversation));
  }
  conversations.current = chat.conversation;
  if (remember) {
    remember.hidden = !chat.conversation;
    remember.action = `${addressOf(chat.conversation)}/reflect`;
  }
}

function showTitle(title) {
  document.title = `${title ?? "Chat"} · agentconsole`;
}

function showDrawer(isOpen) {
  document.body.classList.toggle("drawer-open", isOpen);
  menu.ariaExpanded = isOpen;
  for (const behind of document.querySelectorAll("main, .ac-header")) behind.inert = isOpen;
  if (isOpen) sidebar.querySelector("a").focus();
}

chat.addEventListener("opened", ({ detail: { agent, title } }) => {
  if (agent) pick(agent);
  showPlace();
  showTitle(title);
});
chat.addEventListener("started", () => {
  showPlace();
  conversations.refresh();
});
chat.addEventListener("changed", () => {
  conversations.refresh();
  recount();
});

conversations.addEventListener("listed", () => {
  const title = conversations.titleOf(chat.conversation);
  if (title) showTitle(title);
});
conversations.addEventListener("deleted", ({ detail }) => {
  if (detail === chat.conversation) chat.open(null);
});

sidebar.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-conversation]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link);
});
menu.onclick = () => showDrawer(true);
document.getElementById("scrim").onclick = () => showDrawer(false);
matchMedia("(width < 48rem)").onchange = () => showDrawer(false);

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && menu.ariaExpanded === "true") {
    showDrawer(false);
    menu.focus();
  }
});
addEventListener("popstate", () => open(location));
addEventListener("focus", () => conversations.refresh());

open(location);
conversations.refresh();
chat.focus();
