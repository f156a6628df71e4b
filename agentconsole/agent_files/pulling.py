"""Writes an installation's agents, suites and workflows to files."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentconsole.agent_files.fetching import fetch
from agentconsole.agent_files.sources import SUFFIXES, Source, by_name, files_in, read_file
from agentconsole.agent_files.suites import suite_file, suite_meant_by, suites_beside
from agentconsole.agent_files.workflows import workflow_meant_by, workflows_in
from agentconsole.client.api import Client
from core.errors import Invalid
from core.yaml_writing import to_yaml
from providers.messages import Json


def pull(client: Client, target: str, names: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it changed. Nothing is written until all have been fetched."""
    path = Path(target)
    others: dict[Path, Json] = {}
    if path.is_dir() or target.endswith("/"):
        present = [read_file(file) for file in files_in(path)]
        places = _places_in(path, present, names or _editable_agents(client))
        others = suites_beside(client, places, present)
        if not names:
            others |= workflows_in(client, path, present, [*places, *others])
    elif path.suffix.lower() not in SUFFIXES:
        raise Invalid(f"Pull to a file, such as {target}.yaml, or to a folder, such as {target}/.")
    elif len(names) > 1:
        raise Invalid("A file holds one agent. Pull several to a folder.")
    elif suite := suite_meant_by(client, path, names):
        places, others = {}, dict([suite_file(client, suite, path)])
    elif workflow := workflow_meant_by(client, path, names):
        places, others = {}, {path: fetch(client, "workflows", workflow)}
    else:
        places = {path: names[0] if names else read_file(path).name if path.exists() else path.stem}
    documents = {place: fetch(client, "agents", name) for place, name in places.items()}
    for place, document in (documents | others).items():
        yield place, _write(place, document)


def _editable_agents(client: Client) -> list[str]:
    rows = client.rows("/api/v1/agents")
    return [row["name"] for row in rows if row["editable"] and not row["archived"]]


def _places_in(folder: Path, sources: Sequence[Source], names: Sequence[str]) -> dict[Path, str]:
    """An agent that already has a file keeps it, whatever that is called."""
    present = by_name(sources)
    # Some file systems take Desk.yaml and desk.yaml for one file.
    holders = {source.label.lower(): source.title for source in sources}
    places = {}
    for name in names:
        place = Path(present[name].label) if name in present else folder / f"{name}.yaml"
        if name not in present and (holder := holders.setdefault(str(place).lower(), name)) != name:
            raise Invalid(f"{place} is taken by “{holder}”. Pull “{name}” to a file of its own.")
        places[place] = name
    return places


def _write(path: Path, document: Json) -> bool:
    if path.suffix.lower() == ".json":
        content = f"{json.dumps(document, indent=2, ensure_ascii=False)}\n".encode()
    else:
        content = to_yaml(document).encode()
    if path.exists() and _already_says(path, document):
        return False
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return True


def _already_says(path: Path, document: Json) -> bool:
    """Such a file is left as it is, with its comments and its layout."""
    try:
        present = read_file(path).document
    except Invalid:
        return False
    if "suite" in document or "steps" in document:
        return present == document
    # As text, because the order of properties counts.
    return json.dumps(sorted(present.items())) == json.dumps(sorted(document.items()))
