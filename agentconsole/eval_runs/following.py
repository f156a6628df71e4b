"""Where the API keeps a suite, its cases and its runs."""

from collections.abc import Sequence
from urllib.parse import quote

from agentconsole.client.api import Client
from core.errors import Invalid
from providers.messages import Json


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
