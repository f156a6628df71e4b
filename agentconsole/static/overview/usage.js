// Fills in the home page's figures, which take longer than all the rest of it.

const place = document.getElementById("usage");
const response = await fetch(place.dataset.source + location.search, { redirect: "error" }).catch(() => null);
if (response?.ok) place.innerHTML = await response.text();
else place.querySelector("p").textContent = "This could not be loaded. Reload the page to try again.";
place.ariaBusy = null;
if (location.hash === "#usage") place.scrollIntoView();
