// <agent-chat agent="desk">: one conversation. templates/chat/embed.html holds its markup.
//
// Events: "opened" and "started" when it shows a conversation, or starts one or a turn in one, and
// "changed" when the person's conversations may have changed elsewhere.

import { api } from "./api.js";
import { Attachments } from "./attachments/attachments.js";
import { onFiles } from "./attachments/picking.js";
import { asksForContext, carriedBy } from "./carried.js";
import { Composer } from "./composer.js";
import { editIn } from "./editor.js";
import { Panel } from "./panel.js";
import { ChatSocket, Refusal } from "./socket.js";
import { Thread } from "./thread.js";

class AgentChat extends HTMLElement {
  conversation = null;
  panel = new Panel(this.#part("panel"));
  #socket = new ChatSocket();
  #thread = new Thread(this);
  #composer = new Composer(this.#part("composer"), {
    send: (text) => this.send(text),
    stop: () => this.stop(),
  });
  #attachments = new Attachments(this, {
    changed: () => this.#showState(),
    complain: (error) => this.#complain(error),
  });
  #queue = Promise.resolve();
  #earlier = null;
  #isLoading = false;

  constructor() {
    super();
    this.#socket.addEventListener("frame", ({ detail }) => this.#take(detail));
    this.#socket.addEventListener("dropped", ({ detail }) => this.#complain(detail));
    this.#socket.addEventListener("restored", () => {
      this.#complain(null);
      this.#refresh();
      this.#emit("changed");
    });
    onFiles(this.shadowRoot, (files) => this.#attach(files));
    this.#part("earlier").onclick = () => this.#inOrder(() => this.#showEarlier());
    this.#part("restart").onclick = () => this.open(null).then(() => this.focus());
    // The page around sees no text field in here, and would take letters for its shortcuts.
    this.addEventListener("keydown", (event) => {
      if (!event.ctrlKey && !event.metaKey) event.stopPropagation();
    });
  }

  disconnectedCallback() {
    this.#socket.close();
  }

  focus() {
    this.#composer.focus();
  }

  /** Shows a conversation, or a blank one for null. An answer that is left goes on. */
  open(conversation) {
    return this.#inOrder(async () => {
      this.#complain(null);
      this.conversation = conversation;
      this.#isLoading = Boolean(conversation);
      this.panel.close();
      this.#show({ entries: [] });
      this.#thread.follow();
      await this.#load();
    });
  }

  send(text) {
    if (asksForContext(text)) return this.#inOrder(() => this.#showContext());
    const giveBack = () => this.#composer.restore(text);
    return this.#inOrder(async () => {
      if (!(await this.#attachments.settle())) return giveBack();
      const attachments = this.#attachments.unsent;
      await this.#startTurn("send", { text }, [{ role: "user", text, attachments }], giveBack);
      if (attachments.length) await this.#attachments.refresh();
    });
  }

  retry() {
    this.focus();
    return this.#inOrder(async () => {
      if (this.#thread.lastAnswer?.status === "running") return;
      const old = this.#thread.lastAnswer?.element;
      old?.classList.add("replaced");
      await this.#startTurn("retry", {}, [], () => old?.classList.remove("replaced"));
      old?.remove();
      if (this.#attachments.unsent.length) this.#refresh(); // they went with the message
    });
  }

  /** It is asked in a new conversation, which then takes this one's place on the page. */
  edit({ message, text: before }) {
    const { conversation } = this;
    editIn(this.#part("editor"), before, async (text) => {
      await this.#queue;
      const reply = await this.#requestTurn("edit", { conversation, message, text });
      await this.open(reply.conversation);
      this.#emit("started");
    });
  }

  stop() {
    this.#composer.busy = false; // the next message may be sent at once: it waits its turn
    return this.#inOrder(async () => {
      const run = this.#thread.lastAnswer?.run;
      if (run) await this.#socket.request("stop", { run });
    });
  }

  /** The server then tells every tab that shows the run, this one too. */
  decide(approval, approve, reason) {
    return this.#inOrder(async () => {
      this.#complain(null);
      await this.#socket.request("decide", { approval, approve, reason });
    });
  }

  #showContext() {
    this.panel.show("Context", carriedBy(this.getAttribute("agent"), this.conversation));
  }

  /** Scrolls to a run, however far back it is. */
  reveal(run) {
    return this.#inOrder(async () => {
      while (this.#earlier && !this.#thread.answerOf(run)) await this.#showEarlier();
      this.#thread.reveal(run);
    });
  }

  #attach(files) {
    this.focus();
    this.#inOrder(async () => {
      this.#complain(null);
      if (!this.conversation) {
        const begun = await api("POST", "/api/v1/conversations", {}).catch((error) => {
          throw new Refusal(error);
        });
        this.conversation = begun.id;
        this.#emit("started");
      }
      this.#attachments.show(this.conversation);
      this.#attachments.upload(files);
    });
  }

  /** Each action sees what the one before it left, such as the id of a new conversation. */
  #inOrder(action) {
    this.#queue = this.#queue.then(action).catch((error) => {
      if (error instanceof Refusal) this.#complain(error);
      else reportError(error);
    });
    return this.#queue;
  }

  async #startTurn(action, details, entries, undo) {
    const awaited = { role: "assistant", agent: this.getAttribute("agent")?.split("@")[0], frames: [] };
    const added = this.#thread.append(...entries, awaited);
    this.#complain(null);
    this.#showState();
    try {
      const reply = await this.#requestTurn(action, { conversation: this.conversation, ...details });
      this.#thread.lastQuestion?.identify(reply);
      this.#thread.lastAnswer.identify(reply);
      this.conversation = reply.conversation;
      this.#emit("started");
    } catch (error) {
      for (const shown of added) shown.remove();
      undo();
      this.#showState();
      if (error.code === "turn_in_progress") this.#refresh();
      throw error;
    }
  }

  #requestTurn(action, details) {
    const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
    const agent = this.getAttribute("agent") || null;
    return this.#socket.request(action, { agent, locale: navigator.language, timezone, ...details });
  }

  async #load() {
    try {
      const reply = await this.#socket.request("open", { conversation: this.conversation });
      this.#isLoading = false;
      this.#show(reply);
      this.#emit("opened", { agent: reply.agent, title: reply.title });
    } catch (error) {
      if (error.code !== "not_found") throw error;
      this.conversation = null;
      await this.#load();
      throw error;
    }
  }

  #refresh() {
    this.#inOrder(() => this.conversation && this.#load());
  }

  async #showEarlier() {
    if (!this.#earlier) return;
    const where = { conversation: this.conversation, before: this.#earlier };
    const { entries, earlier } = await this.#socket.request("earlier", where);
    this.#earlier = earlier;
    this.#part("earlier").hidden = !earlier;
    this.#thread.prepend(entries);
  }

  #take(frame) {
    if (frame.type === "changed") {
      // It names no conversation when the server may have missed a notice about any.
      if ([this.conversation, null].includes(frame.conversation)) this.#refresh();
      return this.#emit("changed");
    }
    const answer = this.#thread.answerOf(frame.run);
    answer?.take(frame);
    if (!answer || frame.type !== "ended") return;
    this.#showState();
    this.#part("spoken").textContent = frame.error?.message ?? frame.text;
    if (frame.status === "waiting") this.#emit("changed");
    if (answer.text !== frame.text) this.#refresh(); // frames were lost, but the run is stored
  }

  #show({ entries, earlier, has_attachments }) {
    this.#thread.replace(entries);
    this.#attachments.show(this.conversation, has_attachments);
    this.#earlier = earlier;
    this.#part("earlier").hidden = !earlier;
    this.#showState();
  }

  #showState() {
    const last = this.#thread.lastAnswer;
    this.#composer.busy = ["running", "waiting"].includes(last?.status);
    this.#composer.hasFiles = this.#attachments.unsent.length > 0;
    this.#part("chat").classList.toggle("blank", !last && !this.#isLoading);
  }

  #complain(problem) {
    const banner = this.#part("problem");
    banner.hidden = !problem;
    banner.querySelector("span").textContent = problem?.message ?? "";
    banner.querySelector("a").hidden = problem?.code !== "unauthenticated";
  }

  #part(name) {
    return this.shadowRoot.querySelector(`.${name}`);
  }

  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

customElements.define("agent-chat", AgentChat);
