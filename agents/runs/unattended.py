"""Runs a turn to its end from a job, with the leases, relay and cancel that it has anywhere.

with job.committing():
    turn = open_turn(job.caller, TurnRequest(agent, text, unattended=True))
    ...  # store turn.run_id, so that a later attempt can ask what became of it
ending = run_to_end(job, turn)

A job that has no use for the ending calls `let_run(turn)`, which leaves its thread to other jobs.
"""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future, wait
from functools import cache
from typing import Any, TypeVar

from agents.runs import relay
from agents.runs.events import RunEnded
from agents.runs.host import this_host
from agents.runs.live import LiveRun
from agents.runs.opening import Turn
from core.jobs.running import RunningJob, Stopped, release_connection, worker_stopping

T = TypeVar("T")

JOB_CHECK_SECONDS = 1

_starting = threading.Lock()
_let_go: dict[Future[RunEnded], LiveRun] = {}  # the runs that have outlived their jobs


def run_to_end(job: RunningJob, turn: Turn) -> RunEnded:
    """Holds this thread, but no connection. A job that is stopped takes its run with it.

    A worker that is stopping first gives the run time to finish.
    """
    release_connection()
    run = submit(_begin(turn)).result()
    ending = submit(_ending_of(run))
    try:
        while wait([ending], JOB_CHECK_SECONDS).not_done:
            job.require_wanted()
    except BaseException as error:
        is_cancelled = isinstance(error, Stopped) and not worker_stopping.is_set()
        may_finish = isinstance(error, Stopped) and not is_cancelled
        if may_finish and wait([ending], worker_stopping.seconds_left).done:
            return ending.result()
        _shared_loop().call_soon_threadsafe(run.stop if is_cancelled else run.interrupt)
        wait([ending])
        raise
    return ending.result()


def let_run(turn: Turn) -> None:
    """Returns once the run has begun. From then on, its own lease says whether it is alive."""
    release_connection()
    run = submit(_begin(turn)).result()
    ending = submit(_ending_of(run))
    _let_go[ending] = run
    ending.add_done_callback(_let_go.pop)


def wait_for_runs(*, interrupt: bool = False) -> None:
    """Returns once those of `let_run` have stored their ends.

    `interrupt` ends those that are still going when a stopping worker's time is up.
    """
    going = _let_go.copy()
    if interrupt:
        wait(going, worker_stopping.seconds_left)
        for run in going.values():
            _shared_loop().call_soon_threadsafe(run.interrupt)
    wait(going)


async def _begin(turn: Turn) -> LiveRun:
    # If it has only just begun to wait, its last events may still be going out from here.
    while turn.run_id in this_host().runs:  # noqa: ASYNC110
        await asyncio.sleep(relay.BATCH_SECONDS)
    run = LiveRun(turn)
    this_host().adopt(run)
    return run


async def _ending_of(run: LiveRun) -> RunEnded:
    return await run.ended


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Onto the event loop that this worker's runs share."""
    with _starting:
        return asyncio.run_coroutine_threadsafe(work, _shared_loop())


@cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    """One for all of a worker's threads, so that their runs share chores and connections."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="runs", daemon=True).start()
    return loop
