"""The documents that one run may read, and what it finds in them."""

from dataclasses import dataclass

from agents.runs.spans import traced_search
from agents.spec import AgentSpec, Retrieval
from core.accounts.caller import Caller
from core.accounts.models import User
from core.database import database_visit
from knowledge.evidence import Passage
from knowledge.models import Document, Status, reach_of
from knowledge.passages import passages_around
from knowledge.reach import Reach
from knowledge.scopes import covers
from knowledge.search.finding import search
from providers.budget import RunBudget
from providers.calls import Note

MAX_EVIDENCE_CHARS = 60_000

NO_SCOPES = Note(
    "no_scopes",
    "The agent is set to retrieve, but has no folders to read."
    " An editor can choose some under Knowledge, on the agent's page.",
)
SCOPE_CLOSED = Note(
    "scope_closed", "Some of the agent's folders are closed to the caller or to the agent's owner."
)
STILL_INDEXING = Note(
    "still_indexing",
    "Some documents in the agent's folders are not ready yet. Ask again once they are indexed.",
)
NOTHING_RELEVANT = Note("nothing_relevant", "A search of the documents found nothing close enough.")
EVIDENCE_CUT = Note("evidence_cut", "More passages were found than the model could be shown.")


@dataclass(frozen=True, slots=True)
class Findings:
    passages: tuple[Passage, ...] = ()
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Shelf:
    reach: Reach
    policy: Retrieval
    notes: tuple[Note, ...] = ()

    @property
    def is_searched_first(self) -> bool:
        return bool(self.reach.scopes) and self.policy.mode in (None, "auto", "both")

    @property
    def is_a_tool(self) -> bool:
        return bool(self.reach.scopes) and self.policy.mode in ("tool", "both")

    async def find(self, query: str, budget: RunBudget) -> Findings:
        return await traced_search(query, self.policy.top_k, self._find(query, budget))

    async def _find(self, query: str, budget: RunBudget) -> Findings:
        top_k, max_distance = self.policy.top_k, self.policy.max_distance
        found = await search(self.reach, query, top_k, max_distance=max_distance, budget=budget)
        hit_ids = [hit.chunk_id for hit in found.hits]
        passages = await database_visit(passages_around)(hit_ids, self.reach, MAX_EVIDENCE_CHARS)
        shown = {id for passage in passages for id in passage.chunks}
        if not passages:
            return Findings(notes=(*found.notes, NOTHING_RELEVANT))
        cut = [] if shown.issuperset(hit_ids) else [EVIDENCE_CUT]
        return Findings(tuple(passages), (*found.notes, *cut))


def shelf_for(caller: Caller, owner_id: int, spec: AgentSpec) -> Shelf:
    """A closed folder is on it only if both the caller and the agent's owner may read it."""
    policy = spec.retrieval
    if policy.mode == "off":
        return Shelf(Reach(), policy)
    if not spec.scopes:
        return Shelf(Reach(), policy, (NO_SCOPES,) if policy.mode else ())
    owners = [] if owner_id == caller.user_id else [User.objects.get(id=owner_id).caller]
    reach = reach_of(caller, *owners, scopes=spec.scopes)
    notes = []
    if any(covers(spec.scopes, path) for path in reach.closed) or any(
        scope not in reach for scope in spec.scopes
    ):
        notes.append(SCOPE_CLOSED)
    unready = {"newest__status__in": [Status.QUEUED, Status.INDEXING], "deleted_at": None}
    if Document.objects.filter(reach.as_filter(), **unready).exists():
        notes.append(STILL_INDEXING)
    return Shelf(reach, policy, tuple(notes))
