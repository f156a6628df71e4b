// Keeps the page of an eval run, or of a comparison, up to date until the runs have ended.

import { keepLive } from "../console/live.js";

keepLive(document.getElementById("results"), { pauseMs: 1500 });
