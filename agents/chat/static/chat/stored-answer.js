// <stored-answer> draws the answer that it holds as the chat does, for the console's pages.
// It draws in a shadow tree, so a live page still finds its markup equal to the server's.

import { element } from "./elements.js";
import { Markdown } from "./markdown.js";

const SHEETS = ["controls", "icons", "markdown", "stored-answer"];

class StoredAnswer extends HTMLElement {
  connectedCallback() {
    const written = this.textContent;
    if (this.shadowRoot || isJson(written)) return;
    const markdown = new Markdown();
    markdown.append(written);
    if (!markdown.element.querySelector(":not(div, p, br)")) return; // it has no marks
    // Drawing drops some of what a model wrote, and a scorer judges all of it.
    const exact = element("details", {}, element("summary", {}, "As written"), element("slot"));
    this.attachShadow({ mode: "open" }).append(...SHEETS.map(sheet), markdown.element, exact);
  }
}

// Markdown would eat its escapes.
function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

const sheet = (name) => element("link", { rel: "stylesheet", href: new URL(`styles/${name}.css`, import.meta.url) });

customElements.define("stored-answer", StoredAnswer);
