// Searches all the agents that the person may pick, since the picker lists only the first.

import { api } from "../api.js";
import { pick } from "./picker.js";

const dialog = document.getElementById("finder");
const [search, found, status] = ["input", "ul", "[role=status]"].map((s) => dialog.querySelector(s));

async function find() {
  const typed = search.value;
  const answer = await api("GET", `/chat/agents?${new URLSearchParams({ search: typed })}`).catch(
    (error) => ({ results: [], problem: error.message }),
  );
  if (typed !== search.value) return;
  found.replaceChildren(...answer.results.map(offer));
  const remark = answer.has_more ? "Type to narrow the list." : "";
  status.textContent = answer.problem ?? (answer.results.length ? remark : "No agent matches.");
}

function offer({ name, summary }) {
  const row = dialog.querySelector("template").content.cloneNode(true);
  row.querySelector("strong").textContent = name;
  row.querySelector("span").textContent = summary;
  row.querySelector("button").onclick = () => {
    pick(name, summary);
    dialog.close();
    document.querySelector("agent-chat").focus();
  };
  return row;
}

document.getElementById("find").onclick = () => {
  search.value = "";
  dialog.showModal();
  find();
};
search.oninput = find;
dialog.onclick = ({ target }) => target === dialog && dialog.close();
dialog.onkeydown = async (event) => {
  const stops = [search, ...found.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing) return;
  if (step) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  } else if (event.key === "Enter" && event.target === search) {
    event.preventDefault();
    await find(); // the list may be for what was typed a moment ago
    found.querySelector("button")?.click();
  }
};
