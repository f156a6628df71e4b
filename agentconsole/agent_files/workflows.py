"""Where a pulled workflow goes."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from agentconsole.agent_files.fetching import fetch, rows_if_any
from agentconsole.agent_files.sources import WORKFLOW_MARK, Source, by_name, read_file
from agentconsole.client.api import Client
from core.errors import Invalid
from providers.messages import Json


def workflows_in(
    client: Client, folder: Path, sources: Sequence[Source], claimed: Collection[Path]
) -> dict[Path, Json]:
    """One that already has a file keeps it, whatever that is called."""
    present, documents = by_name(sources, "workflow"), {}
    taken = {str(place).lower() for place in (*claimed, *(source.label for source in sources))}
    for name in _editable(client):
        new_place = folder / f"{name}{WORKFLOW_MARK}.yaml"
        place = Path(present[name].label) if name in present else new_place
        if name not in present and str(place).lower() in taken:
            raise Invalid(f"{place} is taken. Pull the workflow “{name}” to a file of its own.")
        taken.add(str(place).lower())
        documents[place] = fetch(client, "workflows", name)
    return documents


def workflow_meant_by(client: Client, path: Path, names: Sequence[str]) -> str | None:
    """The one to pull, if the file holds one, or is new and is named as a workflow's would be."""
    with suppress(Invalid, FileNotFoundError):
        source = read_file(path)
        return (names[0] if names else source.name) if source.kind == "workflow" else None
    if not path.stem.endswith(WORKFLOW_MARK):
        return None
    name = names[0] if names else path.stem.removesuffix(WORKFLOW_MARK)
    # An agent's own name may end in the mark.
    return name if name in _editable(client) else None


def _editable(client: Client) -> list[str]:
    return [row["name"] for row in rows_if_any(client, "workflows") if row["editable"]]
