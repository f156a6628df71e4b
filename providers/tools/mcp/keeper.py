"""Runs a stdio server, and kills it and all that it started once its client is gone.

It is run as a script that leads a process group, and shares the server's standard input. That
pipe closes however the client ends, even by `kill -9`, which no clean-up in the client could see.
"""

import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

GRACE_SECONDS = 0.5
POLL_MILLISECONDS = 50


def keep(command: list[str]) -> None:
    server = subprocess.Popen(command)
    client = select.poll()
    client.register(sys.stdin, select.POLLHUP)
    while server.poll() is None and not client.poll(POLL_MILLISECONDS):
        pass
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.killpg(os.getpid(), signal.SIGTERM)
    with suppress(subprocess.TimeoutExpired):
        server.wait(GRACE_SECONDS)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    keep(sys.argv[1:])
