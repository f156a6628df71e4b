"""One long-running child process: how it starts, shows that it is ready, and stops."""

import contextlib
import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from agentconsole.home import Home
from agentconsole.up.errors import CannotStart

START_SECONDS = 300  # PostgreSQL may have a crash to recover from
STOP_SECONDS = 10
_POLL_SECONDS = 0.05
_PR_SET_PDEATHSIG = 1


@dataclass
class Service:
    name: str
    home: Home
    command: Sequence[str | Path]
    options: dict[str, Any] = field(default_factory=dict)  # for Popen
    is_ready: Callable[[], bool] = lambda: True
    stop_signal: signal.Signals = signal.SIGTERM
    grace_seconds: int = 0  # to finish its work, besides the STOP_SECONDS that each one gets
    stale_files: Sequence[Path] = ()  # left by a crash, and in the way of the next start
    logs_to_file: bool = False
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    def start(self) -> None:
        self.stop()
        for path in self.stale_files:
            path.unlink(missing_ok=True)
        with self._open_log() as log:
            self._process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                umask=0o077,
                # Ctrl-C must reach the supervisor alone, which stops the services in order.
                start_new_session=True,
                preexec_fn=self._stop_when_parent_dies,
                **self.options,
            )
        self._pid_file.write_text(_identity(psutil.Process(self._process.pid)))

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not self.is_ready():
            if self.has_exited() or time.monotonic() > deadline:
                raise CannotStart(f"The {self.name} service did not start.{self._end_of_log()}")
            time.sleep(_POLL_SECONDS)

    def has_exited(self) -> bool:
        return self._process is None or self._process.poll() is not None

    def stop(self) -> None:
        stop_together([self])

    @contextlib.contextmanager
    def running(self) -> Iterator[int]:
        """Ready for the length of a block, with no restarts. Gives the process id."""
        self.start()
        try:
            self.wait_until_ready()
            assert self._process
            yield self._process.pid
        finally:
            self.stop()

    def _find_process(self) -> psutil.Process | None:
        """Ours, or one that outlived an earlier supervisor; never a stranger with a reused id."""
        if self._process and not self.has_exited():
            return psutil.Process(self._process.pid)
        with contextlib.suppress(FileNotFoundError, ValueError, psutil.NoSuchProcess):
            identity = self._pid_file.read_text()
            process = psutil.Process(int(identity.partition(" ")[0]))
            if _identity(process) == identity:
                return process
        return None

    def _stop_when_parent_dies(self) -> None:
        if sys.platform == "linux":
            ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(self.stop_signal))

    @property
    def _pid_file(self) -> Path:
        return self.home.run_folder / f"{self.name}.pid"

    @property
    def _log_file(self) -> Path:
        return self.home.logs_folder / f"{self.name}.log"

    def _open_log(self) -> contextlib.AbstractContextManager[Any]:
        return self._log_file.open("a") if self.logs_to_file else contextlib.nullcontext()

    def _end_of_log(self) -> str:
        if not self.logs_to_file:
            return ""
        lines = self._log_file.read_text(errors="replace").splitlines()
        return "\n".join([f" {self._log_file} ends:", *lines[-10:]])


def stop_together(services: Sequence[Service]) -> None:
    """Ask each to stop, then kill whatever is left of them and their children after the grace."""
    family: list[psutil.Process] = []
    for service in services:
        if process := service._find_process():
            with contextlib.suppress(psutil.NoSuchProcess):
                family += [process, *process.children(recursive=True)]
                process.send_signal(service.stop_signal)
    grace = max((service.grace_seconds for service in services), default=0)
    for process in _survivors(family, grace + STOP_SECONDS):
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    _survivors(family, STOP_SECONDS)
    for service in services:
        service.has_exited()  # reaps it
        service._pid_file.unlink(missing_ok=True)


def _survivors(processes: list[psutil.Process], seconds: float) -> list[psutil.Process]:
    deadline = time.monotonic() + seconds
    while (processes := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
    return processes


def is_alive(process: psutil.Process) -> bool:
    """A zombie counts as dead: in a container there may be nobody to reap an orphan."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _identity(process: psutil.Process) -> str:
    return f"{process.pid} {process.create_time()}"
