// The attachments of the conversation on show. Those not yet sent wait above the message box.

import { api } from "../api.js";
import { element } from "../elements.js";
import { listed, routeOf, unsent } from "./views.js";

const POLL_MS = 700;

export class Attachments {
  #chat;
  #listener;
  #conversation = null;
  #rows = [];
  #uploading = [];
  #uploads = Promise.resolve(true);
  #list = element("ul", { className: "attachments" });
  #drawn = "";
  #latestRequest = 0;
  #timer;

  /** `listener` has `changed()` and `complain(error)`. */
  constructor(chat, listener) {
    this.#chat = chat;
    this.#listener = listener;
    this.#part("files").onclick = () => {
      if (chat.panel.shows(this.#list)) chat.panel.close();
      else chat.panel.show("Attachments", this.#list);
    };
  }

  get unsent() {
    return this.#all.filter((row) => !row.message);
  }

  get #all() {
    return [...this.#rows, ...this.#uploading.filter((row) => row.to === this.#conversation)];
  }

  show(conversation, hasAny) {
    if (conversation !== this.#conversation) this.#rows = [];
    this.#conversation = conversation;
    this.#draw();
    if (hasAny) this.refresh();
  }

  /** One after another, so that they keep their order. */
  upload(files) {
    if (!this.#uploading.length) this.#uploads = Promise.resolve(true);
    for (const file of files) {
      const row = { name: file.name, size_bytes: file.size, status: "uploading", to: this.#conversation };
      this.#uploading.push(row);
      this.#uploads = this.#uploads.then(async (soFar) => (await this.#post(row, file)) && soFar);
    }
    this.#draw();
  }

  /** Waits for the uploads under way, and says whether all of them were taken. */
  async settle() {
    return !this.#all.some((row) => !row.id) || this.#uploads;
  }

  async refresh() {
    clearTimeout(this.#timer);
    const [request, conversation] = [++this.#latestRequest, this.#conversation];
    const page = conversation && (await api("GET", routeOf(conversation)).catch(() => null));
    if (request !== this.#latestRequest || conversation !== this.#conversation) return;
    this.#rows = page?.results ?? this.#rows;
    this.#draw();
    if (this.#rows.some(({ status }) => ["queued", "indexing"].includes(status))) {
      this.#timer = setTimeout(() => this.refresh(), POLL_MS);
    }
  }

  async #post(row, file) {
    const form = new FormData();
    form.append("file", file);
    const limit = this.#part("attach").dataset.maxBytes;
    try {
      if (file.size > limit) throw new Error(`“${file.name}” is larger than ${limit / 2 ** 20} MiB.`);
      const stored = await api("POST", routeOf(row.to), form);
      const others = this.#rows.filter(({ id }) => id !== stored.id);
      if (row.to === this.#conversation) this.#rows = [...others, stored];
      return true;
    } catch (error) {
      this.#listener.complain(error);
      return false;
    } finally {
      this.#uploading = this.#uploading.filter((other) => other !== row);
      this.#draw();
      this.refresh();
    }
  }

  async #remove({ id }) {
    try {
      await api("DELETE", `${routeOf(this.#conversation)}/${id}`);
      this.#chat.shadowRoot.querySelector(`[data-attachment="${id}"]`)?.remove();
      this.#chat.focus();
    } catch (error) {
      this.#listener.complain(error);
    }
    this.refresh();
  }

  #draw() {
    const [all, state] = [this.#all, JSON.stringify([this.#conversation, this.#all])];
    if (state === this.#drawn) return; // drawing again would take the focus from a button
    this.#drawn = state;
    const as = (view) => (row) => view(this.#conversation, row, () => this.#remove(row));
    this.#part("tray").replaceChildren(...this.unsent.map(as(unsent)));
    this.#list.replaceChildren(...all.map(as(listed)));
    this.#part("files").hidden = !all.length;
    this.#part("files").lastChild.textContent = all.length;
    if (!all.length && this.#chat.panel.shows(this.#list)) this.#chat.panel.close();
    this.#listener.changed();
  }

  #part(name) {
    return this.#chat.shadowRoot.querySelector(`.${name}`);
  }
}
