// Keeps a replay's counts current, and shows its results once it has ended.

const POLL_MS = 1000;

let summary = document.querySelector("[data-progress]");
while (summary) {
  await new Promise((resume) => setTimeout(resume, POLL_MS));
  if (document.hidden) continue;
  // The server may be restarting, and the next round asks again.
  const response = await fetch(summary.dataset.progress, { redirect: "error" }).catch(() => null);
  const html = (response?.ok && (await response.text().catch(() => ""))) || "";
  const fresh = new DOMParser().parseFromString(html, "text/html").getElementById("summary");
  if (!fresh) continue;
  if (!fresh.dataset.progress) {
    location.reload();
    break;
  }
  if (fresh.textContent === summary.textContent) continue;
  summary.replaceWith(fresh);
  summary = fresh;
}
