import { copyButton } from "./clipboard.js";
import { element } from "./elements.js";

const LONGEST_HIGHLIGHTED = 20_000;

let highlighter; // fetched when the first block needs it

export function codeBlock(text, language, caption = language || "text") {
  const code = element("code", {}, text);
  if (language && text.length <= LONGEST_HIGHLIGHTED) highlight(code, language);
  const copy = copyButton(`Copy ${caption}`, () => text);
  return element(
    "figure",
    { className: "code", dir: "ltr" },
    element("figcaption", {}, element("span", {}, caption), copy),
    element("pre", { tabIndex: 0 }, code),
  );
}

async function highlight(code, language) {
  highlighter ??= import("./vendor/highlight-11.13.0/highlight.min.js").catch(() => ({}));
  const { default: hljs } = await highlighter;
  if (!hljs?.getLanguage(language)) return;
  code.innerHTML = hljs.highlight(code.textContent, { language }).value; // which it has escaped
}
