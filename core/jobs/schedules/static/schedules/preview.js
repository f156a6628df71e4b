// Reads the form's timing back in plain words, with its next times, as it is changed.

const TIMING = ["rhythm", "weekday", "at", "cron", "timezone"];
const preview = document.getElementById("timing-preview");
const fields = TIMING.map((name) => document.getElementById(`id_${name}`));

const query = () => String(new URLSearchParams(fields.map(({ name, value }) => [name, value])));

async function refresh() {
  const asked = query();
  const response = await fetch(`${preview.dataset.source}?${asked}`).catch(() => null);
  const html = response?.ok && !response.redirected ? await response.text() : "";
  if (asked === query()) preview.innerHTML = html;
}

if (preview) {
  fields.at(-1).parentElement.after(preview);
  fields.forEach((field) => field.addEventListener("input", refresh));
  refresh();
}
