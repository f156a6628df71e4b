// A chart that an agent saved, or its proposal to publish one. The server draws both for whoever
// is looking, so a result needs to hold nothing but an id.

import { element } from "../elements.js";

const DRAWN = [
  { tool: "save_chart", key: "chart", url: (id) => `/dashboards/charts/${id}` },
  { tool: "propose_publication", key: "proposal", url: (id) => `/dashboards/publications/${id}/card` },
];

export function charts(answer) {
  const shown = new Set();
  return {
    call({ tool, status, result }) {
      const kind = status === "succeeded" && DRAWN.find((each) => tool === each.tool);
      const id = kind && new RegExp(`"${kind.key}": ?"([0-9a-f-]{36})"`).exec(result)?.[1];
      if (!id || shown.has(id)) return;
      shown.add(id);
      fill(answer.body.appendChild(element("div")), kind.url(id));
    },
  };
}

async function fill(place, url) {
  const response = await fetch(url, { redirect: "error" }).catch(() => null);
  if (response?.ok) place.innerHTML = await response.text();
  else place.append(element("p", { className: "chart" }, "This could not be loaded. Reload the page to try again."));
}
