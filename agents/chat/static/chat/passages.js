// The passages that a run was shown. They are asked for each time, because rights change.

import { api } from "./api.js";
import { element, icon } from "./elements.js";

const WITHHELD = "You may no longer read this, or it is no longer kept.";

/** An element that fills itself with the passages that `choose` picks from the run's. */
export function passagesOf(run, choose) {
  const list = element("div", { className: "passages" }, icon("spinner"));
  const say = (words) => list.replaceChildren(element("p", { className: "aside" }, words));
  api("GET", `/api/v1/runs/${run}`).then(({ citations }) => {
    const all = citations.flatMap(({ passages, ...cited }) => passages.map((p) => ({ ...cited, ...p })));
    const chosen = choose(all);
    if (chosen.length) list.replaceChildren(...chosen.map((passage) => card(run, passage)));
    else say(WITHHELD);
  }, (error) => say(error.message));
  return list;
}

function card(run, passage) {
  const { source, page, sheet, heading, text } = passage;
  const unit = /\.pptx$/i.test(source) ? "Slide" : "Page";
  const place = [page && `${unit} ${page}`, sheet && `Sheet ${sheet}`, heading !== sheet && heading];
  const caption = element("figcaption", {}, element("strong", { dir: "auto" }, source));
  caption.append(element("span", { dir: "auto" }, place.filter(Boolean).join(" · ")), original(run, passage));
  return element("figure", {}, caption, element("blockquote", { dir: "auto" }, text));
}

function original(run, { source, chunk, page, is_current }) {
  if (!is_current) return element("small", {}, "Since replaced or deleted");
  const isShown = /\.pdf$/i.test(source) && page;
  const href = `/api/v1/runs/${run}/passages/${chunk}/file${isShown ? `#page=${page}` : ""}`;
  const label = isShown ? `Open at page ${page}` : "Download";
  return element("a", { href, target: "_blank" }, label, icon(isShown ? "outward" : "down"));
}
