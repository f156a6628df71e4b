"""Sends documents to an installation, and words what differs."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import groupby, islice
from typing import Any

from agentconsole.agent_files.sources import Source
from agentconsole.client.api import Client, Refused
from agents.document import Json
from core.errors import Invalid
from core.yaml_writing import to_yaml

_BLAME = re.compile(r"documents\[(\d+)\]\.?(.*?): (.*)", re.DOTALL)


def push(
    client: Client, sources: Sequence[Source], *, force: bool, dry_run: bool, reason: str = ""
) -> list[Json]:
    """One result for each source. A refusal names the file and the line."""
    body = {
        "documents": [source.document for source in sources],
        "bases": {source.name: source.base for source in sources if source.base},
        "force": force,
        "dry_run": dry_run,
    }
    try:
        sent = client.request("POST", "/api/v1/agent-pushes", json=body, params={"reason": reason})
    except Refused as error:
        if blame := _BLAME.fullmatch(error.message):
            index, field, problem = blame.groups()
            place = sources[int(index)].place_of(field)
            raise Invalid(": ".join(filter(None, [place, field, problem]))) from error
        raise
    return sent.json()["results"]


def diff_lines(differences: Sequence[Json], sources: Sequence[Source]) -> Iterator[str]:
    labels = {source.name: source.label for source in sources}
    for agent, of_agent in groupby(differences, key=lambda each: each["agent"]):
        yield f"--- {agent} (stored)"
        yield f"+++ {labels[agent]}"
        for each in of_agent:
            stored, sent = (_lines(each["key"], each[side]) for side in ("stored", "sent"))
            for line in islice(unified_diff(stored, sent, lineterm=""), 2, None):
                yield f"@@ {each['key']} @@" if line.startswith("@@") else line


def _lines(key: str, value: Any) -> list[str]:
    return [] if value is None else to_yaml({key: value}).splitlines()
