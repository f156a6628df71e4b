// The list of a person's conversations: search, rename and delete.

import { api } from "../api.js";
import { element, iconButton } from "../elements.js";
import { confirmWith } from "./dialogs.js";

const ROUTE = "/api/v1/conversations";
const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 150;
const PERIODS = [[0, "Today"], [1, "Yesterday"], [7, "Past week"], [30, "Past month"]];

const byId = (id) => document.getElementById(id);

/** Events: "listed", and "deleted" with the conversation's id. */
export class Conversations extends EventTarget {
  #rows = [];
  #next = null;
  #current = null;
  #latestRequest = 0;

  constructor() {
    super();
    let timer;
    byId("search").oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(() => this.refresh(), TYPING_PAUSE_MS);
    };
    byId("more").onclick = () => this.#fetch(new URL(this.#next).search, this.#rows);
  }

  set current(id) {
    this.#current = id;
    for (const link of byId("conversations").querySelectorAll("a")) {
      link.ariaCurrent = link.dataset.conversation === id ? "page" : null;
    }
  }

  titleOf(id) {
    return this.#rows.find((row) => row.id === id)?.title;
  }

  refresh() {
    const limit = Math.max(PAGE_SIZE, this.#rows.length);
    return this.#fetch(`?${new URLSearchParams({ search: byId("search").value, limit })}`, []);
  }

  async #fetch(query, kept) {
    const request = ++this.#latestRequest;
    try {
      const { results, next } = await api("GET", ROUTE + query);
      if (request !== this.#latestRequest) return;
      const rows = [...kept, ...results];
      const hasChanged = JSON.stringify(rows) !== JSON.stringify(this.#rows);
      [this.#rows, this.#next] = [rows, next];
      if (hasChanged) this.#draw();
      const none = byId("search").value ? "No title matches." : "Your conversations appear here.";
      byId("list-status").textContent = rows.length ? "" : none;
      byId("more").hidden = !next;
      this.dispatchEvent(new Event("listed"));
    } catch (error) {
      byId("list-status").textContent = error.message;
    }
  }

  #draw() {
    const periods = new Map();
    for (const row of this.#rows) {
      const period = periodOf(row.updated_at);
      if (!periods.has(period)) periods.set(period, element("ul"));
      periods.get(period).append(this.#item(row));
    }
    const sections = [...periods].flatMap(([name, list]) => [element("h2", {}, name), list]);
    byId("conversations").replaceChildren(...sections);
    this.current = this.#current;
  }

  #item(row) {
    const link = element("a", { href: `/chat/${row.id}`, title: row.title, dir: "auto" }, row.title);
    link.dataset.conversation = row.id;
    const rename = iconButton("pencil", "Rename", () => this.#rename(row));
    return element("li", {}, link, rename, iconButton("trash", "Delete", () => this.#delete(row)));
  }

  #rename({ id, title }) {
    const field = byId("new-title");
    field.value = title;
    confirmWith(byId("rename"), async () => {
      await api("PATCH", `${ROUTE}/${id}`, { title: field.value });
      await this.refresh();
    });
    field.select();
  }

  #delete({ id, title }) {
    byId("doomed-title").textContent = title;
    confirmWith(byId("delete"), async () => {
      await api("DELETE", `${ROUTE}/${id}`);
      this.dispatchEvent(new CustomEvent("deleted", { detail: id }));
      await this.refresh();
    });
  }
}

function periodOf(time) {
  const midnight = (date) => date.setHours(0, 0, 0, 0);
  const days = Math.round((midnight(new Date()) - midnight(new Date(time))) / 86_400_000);
  return PERIODS.find(([within]) => days <= within)?.[1] ?? "Older";
}
