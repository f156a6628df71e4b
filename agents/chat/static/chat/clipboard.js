import { element, iconButton } from "./elements.js";

const CONFIRM_MS = 1500;

export function copyButton(label, readText) {
  const button = iconButton("copy", label, async () => {
    if (!(await copy(readText()))) return;
    button.focus();
    button.firstChild.classList.replace("copy", "check");
    setTimeout(() => button.firstChild.classList.replace("check", "copy"), CONFIRM_MS);
  });
  return button;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyBySelecting(text); // over plain HTTP there is no navigator.clipboard
  }
}

function copyBySelecting(text) {
  const field = element("textarea", { value: text, readOnly: true });
  Object.assign(field.style, { position: "fixed", top: 0, opacity: 0 });
  document.body.append(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  return copied;
}
