"""What a run leaves behind: rows in the database, and the size of the spared processes."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import psutil
import psycopg

from bench.chaos.ledger import Ledger, Piece

Database = psycopg.Connection[Any]

_UNFINISHED = {
    "run": "runs_run WHERE status IN ('running', 'waiting')",
    "approval": "runs_approval WHERE status = 'pending'",
    "job": "jobs_job WHERE status IN ('queued', 'running')",
    "reservation": "spending_reservation",
    "version": "knowledge_version WHERE status IN ('queued', 'indexing')",
    "eval run": "evals_evalrun WHERE status IN ('queued', 'running')",
    "workflow run": "workflows_workflowrun WHERE finished_at IS NULL",
    "workflow attempt": "workflows_attempt WHERE finished_at IS NULL",
}
_MET_AN_OUTAGE = """(
    notes @> '[{"code": "tool_outage"}]' OR notes @> '[{"code": "state_unavailable"}]')"""
_OUTCOMES = f"""
    SELECT id::text, status = 'succeeded' AND NOT {_MET_AN_OUTAGE} FROM runs_run
    UNION ALL SELECT id::text, serving_id IS NOT NULL FROM knowledge_document
    UNION ALL SELECT id::text, status = 'finished' AND done = total FROM evals_evalrun
    UNION ALL SELECT id::text, status = 'succeeded' FROM workflows_workflowrun
    UNION ALL SELECT split_part(m.text, ' ', 1), r.status = 'succeeded'
        FROM runs_message m JOIN runs_run r ON r.id = m.run_id
        WHERE m.role = 'user' AND m.text LIKE 'piece%'"""
_ANSWERS = """
    SELECT r.id::text, r.status, r.text, ARRAY(
        SELECT text FROM runs_message WHERE run_id = r.id AND role = 'assistant')
    FROM runs_run r"""
_INDEXED = """
    SELECT d.id::text, count(DISTINCT v.id), count(c.id),
        count(c.id) FILTER (WHERE strpos(c.text, split_part(d.source, '.', 1)) > 0),
        (SELECT count(*) FROM search_vector WHERE version_id = d.serving_id),
        (SELECT count(DISTINCT chunk_id) FROM search_posting WHERE version_id = d.serving_id)
    FROM knowledge_document d JOIN knowledge_version v ON v.document_id = d.id
        LEFT JOIN knowledge_chunk c ON c.version_id = v.id
    WHERE d.serving_id IS NOT NULL GROUP BY d.id"""
_BLAMED = """
    SELECT 'run ' || id FROM runs_run
        WHERE error ->> 'code' = 'internal_error' OR notes @> '[{"code": "tool_broken"}]'
    UNION ALL SELECT 'trial ' || id FROM evals_trial
        WHERE error ->> 'code' IN ('internal_error', 'interrupted')"""
_FAILED_BUILT_INS = f"""
    SELECT DISTINCT r.id::text, {_MET_AN_OUTAGE} FROM runs_run r JOIN runs_step s ON s.run_id = r.id
    WHERE s.data @> '{{"kind": "tool", "server": "", "status": "failed"}}'"""


class Answer(NamedTuple):
    status: str
    text: str
    messages: list[str]


class Indexed(NamedTuple):
    versions: int
    chunks: int
    chunks_with_last_word: int
    chunks_found_by_meaning: int
    chunks_found_by_words: int


class Footprint(NamedTuple):
    megabytes: int
    threads: int
    connections: int  # with every other open file


@dataclass
class Evidence:
    ledger: Ledger
    orders: Counter[str] = field(default_factory=Counter)
    hanging: list[str] = field(default_factory=list)
    deaths: list[str] = field(default_factory=list)
    before: dict[str, Footprint] = field(default_factory=dict)
    after: dict[str, Footprint] = field(default_factory=dict)
    went_well: dict[str, bool] = field(default_factory=dict)  # by id, or by a piece's name
    answers: dict[str, Answer] = field(default_factory=dict)
    indexed: dict[str, Indexed] = field(default_factory=dict)
    blamed: list[str] = field(default_factory=list)
    is_noted: dict[str, bool] = field(default_factory=dict)  # by run whose built-in tool failed
    heard_of: set[str] = field(default_factory=set)  # conversations, by the tab left open
    conversations: list[str] = field(default_factory=list)

    def read(self, database: Database) -> None:
        self.went_well = dict(database.execute(_OUTCOMES).fetchall())
        self.answers = {id: Answer(*row) for id, *row in database.execute(_ANSWERS)}
        self.indexed = {id: Indexed(*row) for id, *row in database.execute(_INDEXED)}
        self.blamed = [name for (name,) in database.execute(_BLAMED)]
        self.is_noted = dict(database.execute(_FAILED_BUILT_INS).fetchall())

    def succeeded(self, piece: Piece) -> bool:
        """Its client had the answer if it waited for one, and its orders reached the shop."""
        is_told = piece.expected is None or piece.answer is not None
        is_stored = self.went_well.get(piece.id or piece.name, False)
        return is_told and is_stored and all(self.orders[order] for order in piece.orders)


def unfinished(database: Database) -> list[str]:
    selects = [f"SELECT '{name} ' || id FROM {rows}" for name, rows in _UNFINISHED.items()]
    return [name for (name,) in database.execute(" UNION ALL ".join(selects))]


def conversations(database: Database) -> list[str]:
    """Also those that no client ever heard of."""
    rows = database.execute("SELECT id::text FROM runs_conversation WHERE NOT is_unattended")
    return [id for (id,) in rows]


def footprint(pid: int) -> Footprint:
    process = psutil.Process(pid)
    return Footprint(process.memory_info().rss >> 20, process.num_threads(), process.num_fds())
