// Chooses who answers the next message.

const picker = document.getElementById("agent");
const chat = document.querySelector("agent-chat");

export function pick(name, summary) {
  // A conversation may be with an agent that pickers leave out.
  if (![...picker.options].some(({ value }) => value === name)) picker.add(new Option(name, name));
  picker.value = name;
  if (summary) picker.selectedOptions[0].dataset.summary = summary;
  picker.parentNode.hidden = false;
  chat.setAttribute("agent", name);
  const greeting = document.getElementById("greeting");
  if (!greeting) return;
  greeting.querySelector(".avatar").textContent = name[0];
  greeting.querySelector("h1").textContent = name;
  greeting.querySelector("p").textContent = picker.selectedOptions[0].dataset.summary ?? "";
}

picker.onchange = () => pick(picker.value);
if (picker.value) pick(picker.value);
