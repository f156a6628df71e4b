// A run's page: its graph with each step's status, kept up to date until the run has ended.

import { keepLive } from "../console/live.js";
import { showOutputs } from "../runs/output.js";
import { drawGraph } from "./graph.js";

let drawn = "";

function draw() {
  const state = document.getElementById("graph-state")?.textContent;
  if (!state || state === drawn) return;
  drawn = state;
  const { nodes, statuses, notes } = JSON.parse(state);
  drawGraph(document.getElementById("run-graph"), nodes, { statuses, notes, onSelect: reveal });
}

function reveal(id) {
  const step = document.getElementById(`step-${id}`);
  if (!step) return;
  step.open = true;
  step.scrollIntoView({ block: "nearest", behavior: "smooth" });
}

draw();
if (location.hash.startsWith("#step-")) reveal(location.hash.slice("#step-".length));
keepLive(document.getElementById("workflow-run"), { pauseMs: 1000, prepare: showOutputs, onShown: draw });
