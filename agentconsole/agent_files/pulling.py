"""Writes an installation's agents to files."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from agentconsole.agent_files.sources import (
    BASE_KEY,
    BASE_PREFIX,
    SUFFIXES,
    by_name,
    files_in,
    read_file,
)
from agentconsole.client.api import Client
from agents.document import Json
from core.errors import Invalid
from core.yaml_writing import to_yaml


def pull(client: Client, target: str, names: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether it changed. Nothing is written until all have been fetched."""
    path = Path(target)
    if path.is_dir() or target.endswith("/"):
        places = _places_in(path, names or _editable_agents(client))
    elif path.suffix.lower() not in SUFFIXES:
        raise Invalid(f"Pull to a file, such as {target}.yaml, or to a folder, such as {target}/.")
    elif len(names) > 1:
        raise Invalid("A file holds one agent. Pull several to a folder.")
    else:
        places = {path: names[0] if names else read_file(path).name if path.exists() else path.stem}
    documents = {place: _fetch(client, name) for place, name in places.items()}
    for place, document in documents.items():
        yield place, _write(place, document)


def _editable_agents(client: Client) -> list[str]:
    rows = client.rows("/api/v1/agents")
    return [row["name"] for row in rows if row["editable"] and not row["archived"]]


def _places_in(folder: Path, names: Sequence[str]) -> dict[Path, str]:
    """An agent that already has a file keeps it, whatever that is called."""
    present = by_name([read_file(path) for path in files_in(folder)])
    # Some file systems take Desk.yaml and desk.yaml for one file.
    holders = {source.label.lower(): name for name, source in present.items()}
    places = {}
    for name in names:
        place = Path(present[name].label) if name in present else folder / f"{name}.yaml"
        if name not in present and (holder := holders.setdefault(str(place).lower(), name)) != name:
            raise Invalid(f"{place} is taken by “{holder}”. Pull “{name}” to a file of its own.")
        places[place] = name
    return places


def _fetch(client: Client, name: str) -> Json:
    response = client.request("GET", f"/api/v1/agents/{quote(name, safe='')}/document")
    tag = response.headers["ETag"].removeprefix("W/").strip('"')
    return {BASE_KEY: BASE_PREFIX + tag} | response.json()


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
    # As text, because the order of properties counts.
    return json.dumps(sorted(present.items())) == json.dumps(sorted(document.items()))
