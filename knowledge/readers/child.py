"""The child's side of `isolation`. The kernel enforces the limits, even inside native code."""

import fcntl
import os
import pickle
import resource
import select
import signal
import sys
import traceback
from collections.abc import Callable
from typing import Any

from core.errors import AppError
from core.progress import watched_by


def serve(lifeline: int) -> None:
    _die_when_closed(lifeline)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # What a library prints must not land among the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    with watched_by(send):
        while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            send(_outcome(*pickle.load(sys.stdin.buffer)))


def _die_when_closed(lifeline: int) -> None:
    """The pipe's closing raises SIGIO, which ends a process on Linux."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    watch = select.poll()
    watch.register(lifeline)
    if watch.poll(0):
        sys.exit()  # it closed while this process was starting


def _outcome(
    function: Callable[..., Any], arguments: tuple[Any, ...], seconds: float, memory_bytes: int
) -> Any:
    if sys.platform == "linux":
        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        allowed = memory_bytes if ceiling == resource.RLIM_INFINITY else min(memory_bytes, ceiling)
        resource.setrlimit(resource.RLIMIT_DATA, (allowed, ceiling))
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return function(*arguments)
    except AppError as error:
        return error.with_traceback(None)
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(traceback.format_exc())
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
