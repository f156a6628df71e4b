// Tells any open chat that its Connect button has done its work.
new BroadcastChannel("connections").postMessage(document.currentScript.dataset.server);
history.replaceState(null, "", "/account/"); // the code in the address is spent
