// An answer under a contract, as fields in place of its JSON.

import { outputView } from "../../runs/output.js";

export function output(answer) {
  return {
    output({ json }) {
      for (const passage of answer.body.querySelectorAll(":scope > .markdown")) passage.remove();
      answer.body.append(outputView(json));
    },
  };
}
