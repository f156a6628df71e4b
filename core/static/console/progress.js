// Shows how far a request has come, once it has lasted a moment. The server's half is core/console/progress.py.
// Every form that posts is watched, and every link with `data-progress`. A script calls `sendForm`.

const PATIENCE_MS = 700;
const PAUSE_MS = 400;
const MOST_SILENCES = 150; // a request that the browser never sent is given up on
const SENDING = "Sending the file";

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));
const number = (count) => count.toLocaleString("en");
const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;

const doing = element("p", { className: "ac-strong ac-fill", role: "status" });
const count = element("p", { className: "ac-hint" });
const bar = element("progress", { ariaLabel: "Progress" });
const card = element("div", { className: "ac-panel ac-progress" });
card.append(doing, count, bar);

let watched; // the newest request, which alone has the card

class Watch {
  // `randomUUID` is offered only on https and localhost.
  ticket = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  #began = performance.now();
  #isSending = false;

  /** `meanwhile` is the stage to show until the server has one. */
  constructor(meanwhile = null) {
    watched = this;
    card.remove();
    this.#follow(meanwhile);
  }

  sending({ loaded, total }) {
    this.#isSending = loaded < total;
    this.#show({ doing: SENDING, done: loaded, total }, megabytes);
  }

  end() {
    if (watched !== this) return;
    watched = null;
    card.remove();
  }

  async #follow(meanwhile) {
    await sleep(PATIENCE_MS);
    for (let silences = 0; watched === this && silences < MOST_SILENCES; await sleep(PAUSE_MS)) {
      if (this.#isSending) continue;
      const stage = await fetch(`/progress/${this.ticket}`, { redirect: "error" })
        .then((response) => (response.ok ? response.json() : null))
        .catch(() => null);
      silences = stage ? 0 : silences + 1;
      if (stage) meanwhile = null;
      if (stage ?? meanwhile) this.#show(stage ?? meanwhile, number);
      // A download leaves the page as it is, so only this silence says that it is over.
      else if (watched === this && silences > 1) card.remove();
    }
    this.end();
  }

  #show(stage, written) {
    const ms = performance.now() - this.#began;
    if (watched !== this || ms < PATIENCE_MS) return;
    if (!card.isConnected) document.body.append(card);
    if (doing.textContent !== stage.doing) doing.textContent = stage.doing; // or it is read out again
    const amount = stage.total ? `${written(stage.done)} of ${written(stage.total)}` : stage.done && written(stage.done);
    count.textContent = [amount, `${Math.round(ms / 1000)} s`].filter(Boolean).join(" · ");
    if (stage.total) Object.assign(bar, { max: stage.total, value: stage.done });
    else bar.removeAttribute("value");
  }
}

/** Posts a form and stays on the page. Gives the `status` and `text` of the answer. */
export async function sendForm(form, url, { submitter, signal, accept = "text/html" } = {}) {
  const [watch, request, body] = [new Watch(), new XMLHttpRequest(), new FormData(form, submitter)];
  body.set("progress", watch.ticket);
  request.open("POST", url);
  request.setRequestHeader("Accept", accept);
  request.upload.onprogress = (event) => watch.sending(event); // which fetch does not tell
  signal?.addEventListener("abort", () => request.abort());
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(body);
  });
  watch.end();
  signal?.throwIfAborted();
  if (!request.status) throw new Error("The server did not answer.");
  if (new URL(request.responseURL).pathname !== new URL(url, location).pathname) throw new Error("Reload the page.");
  return { status: request.status, text: request.responseText };
}

/** Sends a form's file to the page's own address, and goes where the answer leads. Otherwise gives the refusal. */
export async function submitFile(form, submitter) {
  try {
    const { status, text } = await sendForm(form, location.href, { submitter, accept: "application/json" });
    // A proxy's refusal is a page, and so is that of a form which has expired.
    if (!text.startsWith("{")) throw new Error(`The server answered ${status}. Reload the page and try again.`);
    const answer = JSON.parse(text);
    return answer.next ? location.assign(answer.next) : (answer.refusal ?? answer.error.message);
  } catch ({ message }) {
    return `The file could not be sent. ${message}`;
  }
}

// On the window, so that a page's own script has had its say.
addEventListener("submit", ({ target: form, submitter, defaultPrevented }) => {
  const method = submitter?.formMethod || form.getAttribute("method");
  if (defaultPrevented || method?.toLowerCase() !== "post") return;
  const hasFile = [...form.elements].some(({ files }) => files?.length);
  const { ticket } = new Watch(hasFile ? { doing: SENDING } : null);
  form.addEventListener("formdata", ({ formData }) => formData.set("progress", ticket), { once: true });
});

addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-progress]");
  if (!link) return;
  const url = new URL(link.href);
  url.searchParams.set("progress", new Watch().ticket);
  link.href = url;
});

addEventListener("pagehide", () => watched?.end());
