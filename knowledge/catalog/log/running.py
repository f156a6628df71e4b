"""Runs a query within the scope's budgets, and logs it however it ends."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction

from core.errors import AppError
from knowledge.catalog.derived.reaching import reaching
from knowledge.catalog.log.executing import execute
from knowledge.catalog.log.receipts import planned_again, receipt_of
from knowledge.catalog.log.results import Result
from knowledge.catalog.models import KeptResult, LoggedQuery
from knowledge.catalog.query import explaining
from knowledge.catalog.query.grammar import is_too_large
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.query.rejections import Problem, Rejected
from knowledge.catalog.scope import Scope
from providers.messages import Json

MAX_KEPT_CHARS = 4 << 20


@dataclass(frozen=True, slots=True)
class Execution:
    entry: LoggedQuery
    plan: Plan
    result: Result

    def as_answer(self) -> Json:
        return {
            "status": "ok",
            "schema": self.result.schema,
            **self.result.preview(),
            "rowCount": len(self.result.rows),
            "hasMore": self.result.has_more,
            **self.result.extra,
            "executionReceipt": receipt_of(self.entry),
            "principalResultAvailable": True,
        }


def run_query(scope: Scope, query: Any, anchor: datetime) -> Execution:
    with _logged(scope, query, anchor) as entry:
        plan = plan_query(reaching(scope, query), query, anchor)
        entry.plan_hash, entry.projection = plan.hash, explaining.projection(plan)
        entry.notes = explaining.notes(scope, plan)
        scope.use.spend(1, 0)
        result = execute(scope, plan)
        entry.notes += [f"{key}: {said}" for key, said in result.extra.get("retrieval", {}).items()]
        _require_affordable(scope, result)
        scope.use.spend(0, len(result.rows))
    entry.status, entry.row_count = LoggedQuery.Status.OK, len(result.rows)
    with transaction.atomic():
        entry.save(force_insert=True)
        if len(json.dumps(content := vars(result))) <= MAX_KEPT_CHARS:
            KeptResult.objects.create(query=entry, content=content)
    return Execution(entry, plan, result)


def run_again(scope: Scope, entry: LoggedQuery, path: str = "/receipt") -> Execution:
    """On today's rows. It is a query like any other, with a receipt of its own."""
    both, _ = planned_again(scope, entry, path)
    return run_query(both, entry.query, entry.anchor)


def _require_affordable(scope: Scope, result: Result) -> None:
    most = scope.budgets.rows
    if scope.use.is_budgeted and most is not None and len(result.rows) > most:
        message = f"The result has more rows than the {most:,} that the budget allows. Take fewer."
        raise Rejected(Problem("row_budget_exceeded", "/take", message))


@contextmanager
def _logged(scope: Scope, query: Any, anchor: datetime) -> Iterator[LoggedQuery]:
    """Times the block, and stores the entry if it fails."""
    entry = LoggedQuery(
        source_id=scope.source.id,
        source_version=scope.source.version,
        user_id=scope.caller.user_id,
        username=scope.caller.username,
        via=scope.use.via,
        agent=scope.use.agent,
        run_id=scope.use.run_id,
        query=None if is_too_large(query) else query,
        anchor=anchor,
        scope=scope.visible_reach(),
        scope_fingerprint=scope.fingerprint,
    )
    start = time.monotonic()
    try:
        yield entry
    except Rejected as rejected:
        entry.status, entry.errors = LoggedQuery.Status.REJECTED, rejected.as_answer()["errors"]
        raise
    except AppError as error:
        entry.status, entry.errors = LoggedQuery.Status.FAILED, [error.as_json()]
        raise
    finally:
        entry.duration_ms = round(1000 * (time.monotonic() - start))
        if entry.errors:
            entry.save(force_insert=True)
