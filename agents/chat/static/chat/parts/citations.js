// Under an answer: the documents that the model was shown, and the sources that servers named.

import { element, icon } from "../elements.js";
import { passagesOf } from "../passages.js";

export function citations(answer) {
  const documentChip = ({ source, document }) => {
    const ofDocument = (passages) => passages.filter((passage) => passage.document === document);
    const onclick = () => answer.chat.panel.show("Passages", passagesOf(answer.run, ofDocument));
    return chip("button", { type: "button", onclick }, "file", source);
  };
  return {
    citations({ cited }) {
      const chips = cited.map((each) => (each.document ? documentChip(each) : sourceChip(each)));
      const list = { className: "citations", role: "group", ariaLabel: "Citations" };
      answer.body.after(element("div", list, ...chips));
    },
  };
}

function sourceChip({ source, server, url }) {
  if (!/^https?:\/\//i.test(url ?? "")) return chip("span", { title: `From ${server}` }, "info", source);
  const link = { href: url, target: "_blank", rel: "noopener noreferrer", title: `From ${server}: ${url}` };
  return chip("a", link, "outward", source);
}

const chip = (tag, properties, mark, name) =>
  element(tag, { className: "chip", title: name, ...properties }, icon(mark), element("bdi", {}, name));
