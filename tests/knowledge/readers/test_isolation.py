import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from knowledge.readers import Unreadable
from knowledge.readers.isolation import run_isolated

ENDLESS = (re.match, "(a+)+$", "a" * 60 + "!")  # native code that never lets go of the interpreter
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the kernel enforces it")


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_child_is_kept_after_a_refusal_and_outlives_the_thread_that_started_it(refusal):
    with ThreadPoolExecutor(1) as thread:
        child = thread.submit(run_isolated, os.getpid).result()
    refusal("a.txt", b"")
    assert run_isolated(os.getpid) == child != os.getpid()


def test_threads_get_their_own_answers():
    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(lambda number: run_isolated(abs, -number), range(60))
    assert list(answers) == list(range(60))


@pytest.mark.parametrize(
    ("call", "limits", "code"),
    [
        (ENDLESS, {"max_seconds": 0.1}, "too_slow"),
        pytest.param((bytearray, 3 << 30), {}, "too_complex", marks=on_linux),
        ((os.abort,), {}, "too_complex"),
    ],
)
def test_a_reader_that_runs_away_fails_only_its_own_file(call, limits, code):
    with pytest.raises(Unreadable) as raised:
        run_isolated(*call, **limits)
    assert raised.value.code == code and run_isolated(abs, -1) == 1


def test_a_child_that_is_ended_from_outside_does_not_blame_the_file():
    with pytest.raises(ChildProcessError):
        run_isolated(signal.raise_signal, signal.SIGTERM)


def test_a_child_that_died_while_idle_is_replaced():
    child = psutil.Process(run_isolated(os.getpid))
    child.kill()
    until(lambda: child.status() == psutil.STATUS_ZOMBIE)
    assert run_isolated(os.getpid) != child.pid


@on_linux
def test_a_busy_child_dies_with_its_parent_and_holds_none_of_its_secrets():
    script = f"""
import os, re
from knowledge.readers.isolation import run_isolated
print(run_isolated(os.getpid), run_isolated(os.getenv, "DATABASE_URL"), flush=True)
run_isolated(re.match, *{ENDLESS[1:]}, max_seconds=40)
"""
    environment = os.environ | {"DATABASE_URL": "secret"}
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as parent:
        pid, secret = parent.stdout.readline().split()
        child = psutil.Process(int(pid))
        idle = child.cpu_times().user
        until(lambda: child.cpu_times().user > idle + 0.05)
        parent.kill()

    def is_gone():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(is_gone)
    assert secret == b"None"
