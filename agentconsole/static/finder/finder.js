// The keys of the search box. htmx fetches what it finds.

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
