import { Markdown } from "../markdown.js";

export function text(answer) {
  let passage;
  return {
    text(frame) {
      if (!answer.endsWith(passage?.element)) {
        passage = new Markdown();
        answer.body.append(passage.element);
      }
      passage.append(frame.text);
    },
  };
}
