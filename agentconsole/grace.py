"""How long running turns get once a process is asked to stop. The supervisor reads it too."""

import os

DEFAULT_SECONDS = 25  # within the 30 that Kubernetes gives


def grace_seconds() -> int:
    text = os.environ.get("AGENTCONSOLE_STOP_SECONDS", "").strip() or str(DEFAULT_SECONDS)
    if not text.isdecimal():
        raise ValueError("AGENTCONSOLE_STOP_SECONDS must be a whole number of seconds.")
    return int(text)
