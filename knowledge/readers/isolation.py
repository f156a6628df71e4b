"""Runs a reader in a child process, so that a hang or a crash costs one document.

Children are kept for the next file, since starting one costs more than reading most files.
"""

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import Any, TypeVar

import psutil

from core import progress
from knowledge.readers.limits import MAX_MEMORY_BYTES, MAX_SECONDS
from knowledge.readers.source import Unreadable

MAX_IDLE_BYTES = 400 << 20  # a child that has grown past this is not kept
_INHERITED = ("PYTHON", "LANG", "LC_", "LD_", "HOME", "TMPDIR")  # so, no secret

Result = TypeVar("Result")


def run_isolated(
    function: Callable[..., Result],
    *arguments: Any,
    max_seconds: float = MAX_SECONDS,
    max_memory_bytes: int = MAX_MEMORY_BYTES,
) -> Result:
    """Returns or raises what the function does. Past a limit, raises Unreadable."""
    child = _idle_child() or _Child()
    try:
        outcome = child.ask((function, arguments, max_seconds, max_memory_bytes))
    except BaseException:
        child.stop()
        raise
    if isinstance(outcome, MemoryError | TimeoutError | ChildProcessError) or child.has_grown():
        child.stop()
    else:
        _idle.put(child)
    if isinstance(outcome, TimeoutError):
        raise Unreadable(
            f"Reading the file took more than {max_seconds:g} seconds. "
            "Split it, or save it again as a simpler file.",
            code="too_slow",
        )
    if isinstance(outcome, MemoryError):
        raise Unreadable(
            f"The file is damaged, or needs more than {max_memory_bytes >> 20:,} MiB of memory "
            "to read. Split it, or save it again as a simpler file.",
            code="too_complex",
        )
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


class _Child:
    def __init__(self) -> None:
        inherited = {key: value for key, value in os.environ.items() if key.startswith(_INHERITED)}
        # Nothing is ever written to the lifeline. It closes when this process ends, however it
        # ends, whereas Linux's parent-death signal would follow the calling thread.
        watched, self._lifeline = os.pipe()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "knowledge.readers.child", str(watched)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[watched],
            env=inherited | {"TOKENIZERS_PARALLELISM": "false"},
            start_new_session=True,  # Ctrl-C is for the parent, which may want to finish first
        )
        os.close(watched)

    def ask(self, request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            while isinstance(answer := pickle.load(self._process.stdout), progress.Stage):
                progress.report(answer)
            return answer
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            return _cause_of_death(self._process.wait())

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def has_grown(self) -> bool:
        return psutil.Process(self._process.pid).memory_info().rss > MAX_IDLE_BYTES

    def stop(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()
        os.close(self._lifeline)


def _cause_of_death(status: int) -> Exception:
    if -status == signal.SIGALRM:
        return TimeoutError()
    if -status in (signal.SIGABRT, signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGTRAP):
        return MemoryError()  # as native code ends when it is refused memory
    # Somebody ended it, which says nothing about the file.
    return ChildProcessError(f"The file reader ended with status {status}.")


_idle: LifoQueue[_Child] = LifoQueue()


def _idle_child() -> _Child | None:
    with suppress(Empty):
        while not (child := _idle.get_nowait()).is_alive():
            child.stop()
        return child
    return None


@atexit.register
def _stop_idle_children() -> None:
    while child := _idle_child():
        child.stop()
