// A model's Markdown as DOM. Its HTML stays text and its images become links, so that nothing
// a model writes can run, or make the browser fetch.

import { codeBlock } from "./code.js";
import { element } from "./elements.js";
import DOMPurify from "./vendor/dompurify-3.5.1/purify.es.mjs";
import { Marked } from "./vendor/marked-18.4.2/marked.esm.js";

const escaped = (text) => element("p", {}, text).innerHTML.replaceAll('"', "&quot;");

const marked = new Marked({
  breaks: true,
  tokenizer: { html() {}, tag: lineBreakOnly },
  renderer: {
    image: ({ href, text }) => `<a href="${escaped(href)}">Image: ${escaped(text || href)}</a>`,
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

// A table's cell has no other way to break a line.
function lineBreakOnly(source) {
  const [raw] = /^<br ?\/?>/i.exec(source) ?? [];
  return raw && { type: "br", raw };
}

const ALLOWED = {
  ALLOWED_TAGS: [
    ..."p br hr h1 h2 h3 h4 h5 h6 blockquote ul ol li pre code".split(" "),
    ..."a em strong del table thead tbody tr th td".split(" "),
  ],
  ALLOWED_ATTR: ["href", "title", "class", "start", "align"],
  ADD_URI_SAFE_ATTR: ["start", "align"],
  ALLOWED_URI_REGEXP: /^(https?|mailto):/i,
  ALLOW_DATA_ATTR: false,
  RETURN_DOM_FRAGMENT: true,
};

// However long the text grows, drawing takes at most a fifth of the browser's time.
const REST_PER_DRAW = 4;

/** Markdown that grows. Only blocks that changed are redrawn, so a selection survives. */
export class Markdown {
  element = element("div", { className: "markdown" });
  #source = "";
  #drawn = [];
  #restUntil = 0;
  #timer = null;

  append(text) {
    this.#source += text;
    const rest = this.#restUntil - performance.now();
    if (!this.#drawn.length && rest <= 0) this.#draw();
    else this.#timer ??= setTimeout(() => this.#draw(), rest);
  }

  #draw() {
    const began = performance.now();
    this.#timer = null;
    const blocks = blocksOf(this.#source);
    const shown = [...this.element.children];
    blocks.forEach((html, at) => {
      if (html === this.#drawn[at]) return;
      if (shown[at]) shown[at].replaceWith(block(html));
      else this.element.append(block(html));
    });
    for (const stale of shown.slice(blocks.length)) stale.remove();
    this.#drawn = blocks;
    this.#restUntil = performance.now() + (performance.now() - began) * REST_PER_DRAW;
  }
}

function blocksOf(source) {
  try {
    return marked.lexer(source).map((token) => marked.parser([token])).filter(Boolean);
  } catch {
    return [`<pre><code>${escaped(source)}</code></pre>`]; // nested too deeply to parse
  }
}

function block(html) {
  const made = element("div", { dir: "auto" }, DOMPurify.sanitize(html, ALLOWED));
  for (const link of made.querySelectorAll("a[href]")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
  }
  for (const table of made.querySelectorAll("table")) table.tabIndex = 0; // a wide one scrolls
  for (const code of made.querySelectorAll("pre > code")) {
    const language = code.className.replace("language-", "");
    code.parentNode.replaceWith(codeBlock(code.textContent.replace(/\n$/, ""), language));
  }
  return made;
}
