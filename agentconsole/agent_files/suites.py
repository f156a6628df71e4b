"""Where a pulled suite goes, and what its file will hold."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentconsole.agent_files.fetching import fetch, rows_if_any
from agentconsole.agent_files.sources import Source, by_name, read_file
from agentconsole.client.api import Client
from core.errors import Invalid
from core.parsing import MAX_YAML_BYTES
from core.yaml_writing import to_yaml
from providers.messages import Json

MARK = ".suite"


def suites_beside(
    client: Client, agents: Mapping[Path, str], sources: Sequence[Source]
) -> dict[Path, Json]:
    """The suites of these agents. One that already has a file keeps it, whatever that is called."""
    folders = {name: place.parent for place, name in agents.items()}
    present, documents = by_name(sources, "suite"), {}
    taken = {str(place).lower() for place in (*agents, *(source.label for source in sources))}
    for row in rows_if_any(client, "suites"):
        if row["agent"] not in folders:
            continue
        name = row["name"]
        new_place = folders[row["agent"]] / f"{name}{MARK}.yaml"
        wanted = Path(present[name].label) if name in present else new_place
        place, document = suite_file(client, name, wanted, may_move=name not in present)
        if name not in present and str(place).lower() in taken:
            raise Invalid(f"{place} is taken. Pull the suite “{name}” to a file of its own.")
        taken.add(str(place).lower())
        documents[place] = document
    return documents


def suite_meant_by(client: Client, path: Path, names: Sequence[str]) -> str | None:
    """The suite to pull, if the file holds one, or is new and is named as a suite's would be."""
    with suppress(Invalid, FileNotFoundError):
        source = read_file(path)
        return (names[0] if names else source.name) if source.kind == "suite" else None
    if not path.stem.endswith(MARK):
        return None
    name = names[0] if names else path.stem.removesuffix(MARK)
    # An agent's own name may end in the mark.
    return name if any(row["name"] == name for row in rows_if_any(client, "suites")) else None


def suite_file(
    client: Client, name: str, place: Path, *, may_move: bool = False
) -> tuple[Path, Json]:
    document = fetch(client, "suites", name)
    with suppress(Invalid, FileNotFoundError):
        _keep_order(document["cases"], read_file(place).document.get("cases"))
    if place.suffix.lower() == ".json" or len(to_yaml(document).encode()) <= MAX_YAML_BYTES:
        return place, document
    if may_move:
        return place.with_suffix(".json"), document
    raise Invalid(f"The suite “{name}” is too large for YAML. Remove {place}, and pull the folder.")


def _keep_order(cases: list[Json], in_file: Any) -> None:
    """The installation lists them oldest first, wherever the file had put a new one."""
    if isinstance(in_file, list):
        ranks = {_identity(case): at for at, case in enumerate(in_file) if isinstance(case, dict)}
        cases.sort(key=lambda case: ranks.get(_identity(case), len(in_file)))


def _identity(case: Json) -> str:
    return json.dumps(case.get("name") or case.get("input"), sort_keys=True)
