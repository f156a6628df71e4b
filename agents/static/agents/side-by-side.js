// Sends one message to two chats. Each has a revision of the agent, and perhaps another model.

await customElements.whenDefined("agent-chat");

const form = document.getElementById("ask-both");
const { message } = form.elements;
const sides = [...document.querySelectorAll(".contender")];
const chats = sides.map((side) => side.querySelector("agent-chat"));

function aim(side) {
  const revision = side.querySelector("input[type=number]").value;
  const model = side.querySelector("select").value;
  const reference = `${side.dataset.agent}@${revision}${model && `+${model}`}`;
  side.querySelector("agent-chat").setAttribute("agent", reference);
}

for (const side of sides) {
  aim(side); // a reload may have kept the choices
  side.querySelector(".ac-row").addEventListener("change", () => {
    aim(side);
    for (const chat of chats) chat.open(null); // or one side would have a history that the other lacks
  });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  for (const chat of chats) chat.send(message.value);
  message.value = "";
});

message.addEventListener("keydown", (event) => {
  const isComposing = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
