// Draws a workflow's steps as SVG. `statuses` and `notes` are by step id.

import { BOX, layOut } from "./layout.js";

const MARGIN = 24;
const PADDING = 12;
const SMALLEST_SCALE = 0.7;
const MARKS = { if: "if", each: "for each" };

export function drawGraph(element, nodes, { statuses = {}, notes = {}, onSelect } = {}) {
  const { places, edges, width, height } = layOut(nodes);
  const own = (values, id) => (Object.hasOwn(values, id) ? values[id] : "");
  const size = { width: width + 2 * MARGIN, height: height + MARGIN };
  const drawing = svg(
    "svg",
    { viewBox: `${-MARGIN} ${-MARGIN / 2} ${size.width} ${size.height}`, role: "group", "aria-label": "Steps" },
    ...edges.map(edgeOf),
    ...places.map((place) => stepOf(place, own(statuses, place.node.id), own(notes, place.node.id), onSelect)),
  );
  drawing.style.width = `clamp(${size.width * SMALLEST_SCALE}px, 100%, ${size.width}px)`;

  const focused = element.querySelector(":focus")?.dataset.step;
  element.classList.add("graph");
  element.replaceChildren(drawing);
  if (focused) element.querySelector(`[data-step="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

function stepOf({ node, x, y }, status, note, onSelect) {
  const does = [node.kind, node.label].filter(Boolean).join(" · ");
  const corner = note || status || node.marks.map((mark) => MARKS[mark]).join(", ");
  const told = [node.id, does, status, note].filter(Boolean).join(", ");
  const step = svg(
    "g",
    { class: "graph-step", transform: `translate(${x - BOX.width / 2} ${y})`, "data-step": node.id, "data-status": status },
    svg("title", {}, node.needs.length ? `${told}. After ${node.needs.join(", ")}` : told),
    svg("rect", { ...BOX, rx: 8 }),
    svg("text", { class: "graph-id", x: PADDING, y: 22 }, cut(node.id, 19 - Math.min(10, corner.length))),
    svg("text", { class: "graph-corner", x: BOX.width - PADDING, y: 22 }, cut(corner, 12)),
    svg("text", { class: "graph-does", x: PADDING, y: 41 }, cut(does, 27)),
  );
  if (onSelect) {
    step.setAttribute("role", "button");
    step.setAttribute("tabindex", 0);
    step.addEventListener("click", () => onSelect(node.id));
    step.addEventListener("keydown", (event) => {
      if (!["Enter", " "].includes(event.key)) return;
      event.preventDefault();
      onSelect(node.id);
    });
  }
  return step;
}

function edgeOf({ from, through, to, isCycle }) {
  if (isCycle) {
    const [start, end] = [from, to].map(({ x, y }) => ({ x: x + BOX.width / 2, y: y + BOX.height / 2 }));
    const out = Math.max(start.x, end.x) + MARGIN;
    const d = `M${start.x} ${start.y + 10}C${out} ${start.y + 10} ${out} ${end.y - 10} ${end.x} ${end.y - 10}m5 -4l-5 4l5 4`;
    return svg("path", { class: "graph-edge graph-cycle", d });
  }
  let last = from;
  let d = `M${from.x} ${from.y + BOX.height}`;
  for (const next of [...through, to]) {
    const middle = (last.y + BOX.height + next.y) / 2;
    d += `C${last.x} ${middle} ${next.x} ${middle - 6} ${next.x} ${next.y - 6}`;
    d += next === to ? "v5m-4 -5l4 5l4 -5" : `V${next.y + BOX.height}`;
    last = next;
  }
  return svg("path", { class: "graph-edge", d });
}

function cut(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

function svg(name, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.append(...children);
  return element;
}
