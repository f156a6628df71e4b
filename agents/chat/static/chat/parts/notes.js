// Whatever came up short: the run's notes, and an ending other than an answer.

import { element, icon } from "../elements.js";

const ENDINGS = { cancelled: "Stopped." };

export function notes(answer) {
  const list = element("div", { className: "notes" });
  answer.body.after(list);
  const add = (kind, mark, words) =>
    list.append(element("p", { className: kind }, icon(mark), element("span", {}, words)));
  const told = new Set(); // a run that goes on after waiting may tell a stored note again
  return {
    note({ message }) {
      if (!told.has(message)) add("note", "info", message);
      told.add(message);
    },
    ended({ status, error }) {
      if (status === "waiting") return; // the approval's card says so
      if (error) add("failure", "alert", error.message);
      else if (status in ENDINGS) add("ending", "info", ENDINGS[status]);
      else if (!answer.body.hasChildNodes()) add("ending", "info", "The answer was empty.");
    },
  };
}
