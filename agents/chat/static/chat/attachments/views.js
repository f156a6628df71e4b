// How an attachment looks: waiting in the composer, under its message, and in the panel.

import { element, icon, iconButton } from "../elements.js";

const STATES = {
  uploading: ["spinner", "Uploading"],
  queued: ["spinner", "Queued"],
  indexing: ["spinner", "Indexing"],
  ready: ["file", "Ready"],
  failed: ["alert", "Failed"],
};

export const routeOf = (conversation) => `/api/v1/conversations/${conversation}/attachments`;

const addressOf = (conversation, { id }) => `${routeOf(conversation)}/${id}/file`;
const nameOf = ({ name }) => element("bdi", {}, name);

function markOf(conversation, row) {
  if (row.kind === "image") return element("img", { src: addressOf(conversation, row), alt: "" });
  return icon(STATES[row.status][0]);
}

const removeButton = (mark, row, remove) =>
  row.id ? iconButton(mark, `Remove ${row.name}`, () => remove(row)) : "";

export function unsent(conversation, row, remove) {
  const title = row.error?.message ?? `${row.name}: ${STATES[row.status][1]}`;
  const chip = element("span", { className: "chip", title }, markOf(conversation, row), nameOf(row));
  chip.append(removeButton("close", row, remove));
  chip.dataset.status = row.status;
  return chip;
}

export function sent(conversation, row) {
  const href = addressOf(conversation, row);
  const link = element("a", { href, target: "_blank", title: row.name });
  link.dataset.attachment = row.id;
  if (row.kind === "image") {
    link.append(element("img", { src: href, alt: row.name, loading: "lazy" }));
  } else {
    link.className = "chip";
    link.append(icon("file"), nameOf(row));
  }
  return link;
}

export function listed(conversation, row, remove) {
  const link = row.id && element("a", { href: addressOf(conversation, row), target: "_blank" }, nameOf(row));
  const facts = element("small", {}, `${STATES[row.status][1]} · ${size(row.size_bytes)}`);
  const troubles = [row.error, ...(row.warnings ?? [])].filter(Boolean);
  const words = troubles.map(({ message }) => element("p", {}, message));
  const about = element("div", {}, link || nameOf(row), facts, ...words);
  const item = element("li", {}, markOf(conversation, row), about, removeButton("trash", row, remove));
  item.dataset.status = row.status;
  return item;
}

const size = (bytes) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
