import { element, icon } from "../elements.js";

export function reasoning(answer) {
  let fold;
  return {
    reasoning(frame) {
      if (!answer.endsWith(fold)) {
        const summary = element("summary", {}, icon("thought"), "Reasoning", icon("chevron"));
        fold = element("details", { className: "reasoning" }, summary, element("p"));
        answer.body.append(fold);
      }
      fold.lastChild.append(frame.text);
    },
  };
}
