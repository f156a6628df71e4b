"""What a turn reads of its conversation's files, whatever the agent's own folders and mode."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.db.models.functions import Length

from agents.runs.models import Attachment, Citation
from agents.runs.retrieval.shelf import NOTHING_RELEVANT, Findings, Shelf
from agents.spec import AgentSpec
from core.database import database_visit
from knowledge.evidence import Passage
from knowledge.models import Status
from knowledge.passages import first_passages
from knowledge.reach import Reach
from providers.budget import RunBudget
from providers.calls import Note

MAX_WHOLE_CHARS = 40_000  # shared by the files that a turn meets for the first time
MAX_WAIT_SECONDS = 30
POLL_SECONDS = 0.25

# Staff read a run's notes and context, so these name no file.
CUT = Note(
    "attachment_cut",
    "An attached file is too long to be shown whole, so only its beginning and the passages that"
    " match the message were read.",
)
UNREADY = Note(
    "attachment_indexing",
    "An attached file is still being indexed, and was not read. Ask again when it is ready.",
)
FAILED = Note(
    "attachment_failed",
    "An attached file could not be read. Attach it in another format, or paste its text.",
)
# Or the model would answer as if it had read everything.
MARKERS = {
    CUT: "[An attached file is too long to show. You see its beginning and matching passages.]",
    UNREADY: "[An attached file is still being indexed, so you cannot see it yet.]",
    FAILED: "[An attached file could not be read, so you cannot see it.]",
}


@dataclass(frozen=True, slots=True)
class AttachedFile:
    scope: str
    status: str
    version_id: int | None  # once it is ready
    chars: int
    is_new: bool


async def ready_files(
    conversation_id: UUID, message_id: int, spec: AgentSpec
) -> list[AttachedFile]:
    """Waits for those that are being indexed, but not for long."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + min(MAX_WAIT_SECONDS, spec.limits.seconds / 2)
    while True:
        files = await _files(conversation_id, message_id)
        if not any(map(_is_unready, files)) or clock() >= deadline:
            return files
        await asyncio.sleep(POLL_SECONDS)


async def read_files(
    files: Sequence[AttachedFile], query: str, spec: AgentSpec, budget: RunBudget
) -> Findings:
    """A new file is shown whole if it fits, or else from its beginning. The rest is searched."""
    ready = [file for file in files if file.version_id]
    new = [file for file in ready if file.is_new]
    passages, whole = await _beginnings(new) if new else ([], [])
    notes = [CUT] * (len(whole) < len(new)) + [UNREADY] * any(map(_is_unready, files))
    notes += [FAILED] * any(file.status == Status.FAILED for file in files)
    if (searched := tuple(file.scope for file in ready if file not in whole)) and query.strip():
        policy = spec.retrieval.model_copy(update={"max_distance": None})
        found = await Shelf(Reach(searched), policy).find(query, budget)
        seen = {id for passage in passages for id in passage.chunks}
        passages += [passage for passage in found.passages if not seen.issuperset(passage.chunks)]
        notes += [note for note in found.notes if not (passages and note == NOTHING_RELEVANT)]
    return Findings(tuple(passages), tuple(notes))


def with_files(shelf: Shelf, files: Sequence[AttachedFile]) -> Shelf:
    scopes = (*shelf.reach.scopes, *(file.scope for file in files))
    return replace(shelf, reach=replace(shelf.reach, scopes=scopes))


def _is_unready(file: AttachedFile) -> bool:
    return file.status in (Status.QUEUED, Status.INDEXING)


@database_visit
def _files(conversation_id: UUID, message_id: int) -> list[AttachedFile]:
    sent = Attachment.objects.filter(conversation=conversation_id, message__isnull=False)
    rows = sent.exclude(document=None).with_status()
    cited = Citation.objects.filter(chunk__version__document=OuterRef("document"))
    return [
        AttachedFile(
            row.scope,
            row.status,
            row.document.serving_id if row.document else None,
            row.chars or 0,
            # One that its own turn did not live to see is still new.
            is_new=row.message_id == message_id or not row.was_shown,
        )
        for row in rows.annotate(chars=Length("document__serving__text"), was_shown=Exists(cited))
    ]


@database_visit
def _beginnings(files: Sequence[AttachedFile]) -> tuple[list[Passage], list[AttachedFile]]:
    """The passages, and the files that they hold whole. Short files leave room to long ones."""
    room, shown, whole = MAX_WHOLE_CHARS, {}, []
    for done, file in enumerate(sorted(files, key=lambda file: file.chars)):
        share = room // (len(files) - done)
        if file.chars <= share:
            whole.append(file)
        taken = file.chars if file in whole else share // 2
        shown[file] = first_passages(Reach((file.scope,)), taken)
        room -= taken
    return [passage for file in files for passage in shown[file]], whole
