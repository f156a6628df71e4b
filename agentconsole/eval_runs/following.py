"""Starts an eval run through the API, and follows it to its end."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from urllib.parse import quote

from agentconsole.client.api import Client, Refused
from agents.document import Json
from core.errors import AppError, Invalid

POLL_SECONDS = 0.5
PATIENCE_SECONDS = 60  # with a server that has stopped answering, as during a deployment


def path_of_suite(name: str) -> str:
    return f"/api/v1/suites/{quote(name, safe='')}"


def path_of_run(eval_run: Json) -> str:
    return f"/api/v1/eval-runs/{eval_run['id']}"


def ids_of_cases(client: Client, suite: str, asked: Sequence[str]) -> list[int]:
    """Each is a case's name or, failing that, its id."""
    cases, ids = list(client.rows(f"{path_of_suite(suite)}/cases")), []
    for word in asked:
        named = [case["id"] for case in cases if word and case["name"] == word]
        if not (found := named or [case["id"] for case in cases if str(case["id"]) == word]):
            raise Invalid(f"The suite {suite} has no case “{word}”.", field="--case")
        ids += found
    return ids


def follow(client: Client, eval_run: Json) -> Iterator[Json]:
    """The run as it stands, again and again. The last has ended."""
    answered_at = time.monotonic()
    yield eval_run
    while eval_run["status"] in ("queued", "running"):
        time.sleep(POLL_SECONDS)
        try:
            eval_run = client.request("GET", path_of_run(eval_run)).json()
        except AppError as error:
            is_final = isinstance(error, Refused) and error.status < 500
            if is_final or time.monotonic() - answered_at > PATIENCE_SECONDS:
                raise
        else:
            answered_at = time.monotonic()
            yield eval_run


def cancel(client: Client, eval_run: Json) -> bool:
    """False if it has ended, or cannot be reached."""
    with suppress(AppError):
        client.request("POST", f"{path_of_run(eval_run)}/cancel", timeout=10)
        return True
    return False
