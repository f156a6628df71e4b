"""Makes a home's folders, and keeps a second supervisor out of it."""

import contextlib
import fcntl
import os
from collections.abc import Iterator

from agentconsole.home import Home
from agentconsole.up.errors import CannotStart


@contextlib.contextmanager
def claim(home: Home) -> Iterator[None]:
    """The kernel drops the lock with its holder, so a crash leaves nothing to clear away."""
    try:
        for folder in (home.path, home.run_folder, home.logs_folder):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (home.run_folder / "lock").open("a+")
    except OSError as error:
        raise CannotStart(
            f"Cannot keep data in {home.path}: {error.strerror}. "
            "Set AGENTCONSOLE_HOME to a folder that you may write to."
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise CannotStart(
                f"agentconsole is already running from {home.path}, as process {lock.read()}. "
                "Stop that one, or set AGENTCONSOLE_HOME to another folder."
            ) from None
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        try:
            yield
        finally:
            # With both servers stopped it is empty, and it may be outside the home.
            with contextlib.suppress(OSError):
                home.sockets_folder.rmdir()
