// Builds DOM. A string child is always text, never markup.

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const icon = (name) => element("span", { className: `icon ${name}` });

export function iconButton(name, label, onclick) {
  const button = element("button", { type: "button", className: "quiet", title: label, onclick });
  button.setAttribute("aria-label", label);
  button.append(icon(name));
  return button;
}
