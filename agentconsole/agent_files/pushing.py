"""Sends documents to an installation, and words what differs."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import groupby, islice
from typing import Any

from agentconsole.agent_files.sources import Source, by_name
from agentconsole.client.api import Client, Refused
from agents.document import Json
from core.errors import Invalid
from core.yaml_writing import to_yaml

_BLAME = re.compile(r"(documents|suites)\[(\d+)\]\.?(.*?): (.*)", re.DOTALL)


def push(
    client: Client, sources: Sequence[Source], *, force: bool, dry_run: bool, reason: str = ""
) -> list[Json]:
    """One result for each source. A refusal names the file and the line."""
    agents, suites = [*by_name(sources).values()], [*by_name(sources, suites=True).values()]
    body: Json = {
        "documents": [source.document for source in agents],
        "bases": _bases(agents),
        "force": force,
        "dry_run": dry_run,
    }
    if suites:
        body |= {"suites": [source.document for source in suites], "suite_bases": _bases(suites)}
    path = "/api/v1/suite-pushes" if suites else "/api/v1/agent-pushes"
    try:
        sent = client.request("POST", path, json=body, params={"reason": reason}).json()
    except Refused as error:
        if blame := _BLAME.fullmatch(error.message):
            among, index, field, problem = blame.groups()
            place = (suites if among == "suites" else agents)[int(index)].place_of(field)
            raise Invalid(": ".join(filter(None, [place, field, problem]))) from error
        raise
    of_suites = [each | {"name": f"suite {each['name']}"} for each in sent.get("suites", ())]
    return sent["results"] + of_suites


def diff_lines(differences: Sequence[Json], sources: Sequence[Source]) -> Iterator[str]:
    labels = {f"suite {s.name}" if s.is_suite else s.name: s.label for s in sources}
    for subject, of_subject in groupby(differences, key=_subject_of):
        yield f"--- {subject} (stored)"
        yield f"+++ {labels[subject]}"
        for each in of_subject:
            stored, sent = (_lines(each["key"], each[side]) for side in ("stored", "sent"))
            for line in islice(unified_diff(stored, sent, lineterm=""), 2, None):
                yield f"@@ {each['key']} @@" if line.startswith("@@") else line


def _bases(sources: Sequence[Source]) -> dict[str, str]:
    return {source.name: source.base for source in sources if source.base}


def _subject_of(difference: Json) -> str:
    return f"suite {difference['suite']}" if "suite" in difference else difference["agent"]


def _lines(key: str, value: Any) -> list[str]:
    return [] if value is None else to_yaml({key: value}).splitlines()
