// The number of approvals that wait for this person, in whichever navigation they have.

import { api } from "../api.js";

const PAUSE_MS = 30_000;
const INBOX = "/chat/approvals";
const count = document.querySelector(`nav [href="${INBOX}"] :is(.count, .ac-count)`);

export async function recount() {
  const answer = !document.hidden && (await api("GET", `${INBOX}/count`).catch(() => null));
  if (answer) count.textContent = answer.count || "";
}

addEventListener("visibilitychange", recount);
setInterval(recount, PAUSE_MS);
