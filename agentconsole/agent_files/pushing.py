"""Sends documents to an installation, and words what differs."""

import re
from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import groupby, islice
from typing import Any, NamedTuple

from agentconsole.agent_files.sources import KINDS, Source, by_name, title_of
from agentconsole.client.api import Client, Refused
from core.errors import Invalid
from core.yaml_writing import to_yaml
from providers.messages import Json

_BLAME = re.compile(r"(documents|suites|workflows)\[(\d+)\]\.?(.*?): (.*)", re.DOTALL)


class _Keys(NamedTuple):
    sent: str
    bases: str
    results: str


_KEYS = {
    "agent": _Keys("documents", "bases", "results"),
    "suite": _Keys("suites", "suite_bases", "suites"),
    "workflow": _Keys("workflows", "workflow_bases", "workflows"),
}


def push(
    client: Client, sources: Sequence[Source], *, force: bool, dry_run: bool, reason: str = ""
) -> list[Json]:
    """One result for each source. A refusal names the file and the line."""
    of_kind = {kind: [*by_name(sources, kind).values()] for kind in KINDS}
    # The plainest route that will do, which an older installation has too.
    kinds = [kind for kind in KINDS if kind == "agent" or of_kind[kind]]
    body: Json = {"force": force, "dry_run": dry_run}
    for kind in kinds:
        body[_KEYS[kind].sent] = [source.document for source in of_kind[kind]]
        body[_KEYS[kind].bases] = _bases(of_kind[kind])
    path = f"/api/v1/{kinds[-1]}-pushes"
    try:
        sent = client.request("POST", path, json=body, params={"reason": reason}).json()
    except Refused as error:
        if blame := _BLAME.fullmatch(error.message):
            among, index, field, problem = blame.groups()
            (blamed,) = (of_kind[kind] for kind in kinds if _KEYS[kind].sent == among)
            place = blamed[int(index)].place_of(field)
            raise Invalid(": ".join(filter(None, [place, field, problem]))) from error
        raise
    return [
        result | {"name": title_of(kind, result["name"])}
        for kind in kinds
        for result in sent[_KEYS[kind].results]
    ]


def diff_lines(differences: Sequence[Json], sources: Sequence[Source]) -> Iterator[str]:
    labels = {source.title: source.label for source in sources}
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
    return next(title_of(kind, difference[kind]) for kind in KINDS if kind in difference)


def _lines(key: str, value: Any) -> list[str]:
    return [] if value is None else to_yaml({key: value}).splitlines()
