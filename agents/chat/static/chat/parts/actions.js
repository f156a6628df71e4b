// What a person can do with a finished answer.

import { copyButton } from "../clipboard.js";
import { element, icon, iconButton } from "../elements.js";

export function actions(answer) {
  return {
    ended({ status, text }) {
      const { chat, footer, run } = answer;
      footer.replaceChildren();
      if (status !== "waiting" && !answer.isChild) {
        if (text) footer.append(copyButton("Copy answer", () => text));
        const retry = iconButton("retry", "Retry", () => chat.retry());
        retry.classList.add("if-last");
        footer.append(retry);
      }
      if (run && chat.dataset.runPage) {
        const href = chat.dataset.runPage.replace("RUN", run);
        const link = { className: "quiet", href, target: "_blank", title: "See the run" };
        footer.append(element("a", link, icon("timeline")));
      }
    },
  };
}
