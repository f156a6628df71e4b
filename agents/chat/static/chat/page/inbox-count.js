// The number of approvals that wait for this person, in the header.

import { api } from "../api.js";

const PAUSE_MS = 30_000;
const count = document.querySelector("#inbox .count");

export async function recount() {
  const answer = !document.hidden && (await api("GET", count.dataset.source).catch(() => null));
  if (answer) count.textContent = answer.count || "";
}

addEventListener("visibilitychange", recount);
setInterval(recount, PAUSE_MS);
