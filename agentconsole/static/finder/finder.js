// The keys of the search box, and its failures. htmx fetches what it finds.

const box = document.getElementById("sought");
const STEPS = { ArrowDown: 1, ArrowUp: -1 };

addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  box.focus();
  box.select();
});

box.form.addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur();
  if (!(event.key in STEPS)) return;
  event.preventDefault();
  const stops = [box, ...box.form.querySelectorAll("a")];
  stops.at((stops.indexOf(event.target) + STEPS[event.key]) % stops.length).focus();
});

function sayFailed() {
  const message = box.form.querySelector("template").content.cloneNode(true);
  document.getElementById("found").replaceChildren(message);
}

box.form.addEventListener("htmx:sendError", sayFailed);
box.form.addEventListener("htmx:beforeSwap", (event) => {
  const { status, responseURL } = event.detail.xhr;
  if (status === 200 && responseURL.startsWith(box.form.action)) return;
  event.preventDefault(); // or an ended session would put the sign-in page in the list
  sayFailed();
});
