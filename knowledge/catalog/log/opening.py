"""The whole result behind a receipt, for a person. It is judged by their scope of now."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from django.http import HttpResponse

from core.accounts.caller import Caller
from core.downloads import CSV, saved_as
from core.errors import NotFound
from core.spreadsheets import BYTE_ORDER_MARK, csv_lines
from knowledge.catalog.access import scope_for
from knowledge.catalog.definition import Kind
from knowledge.catalog.log.receipts import entry_behind, no_such_receipt, planned_again
from knowledge.catalog.log.results import Result
from knowledge.catalog.log.running import run_query
from knowledge.catalog.models import KeptResult, LoggedQuery
from knowledge.catalog.query.explaining import notes, projection
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.rejections import Rejected
from knowledge.catalog.scope import Use
from providers.messages import Json


@dataclass(frozen=True, slots=True)
class WholeResult:
    entry: LoggedQuery
    plan: Plan
    notes: list[str]
    result: Result
    is_recomputed: bool

    @property
    def headings(self) -> list[str]:
        return [
            f"{column['id']} ({column['currency']})" if "currency" in column else column["id"]
            for column in self.result.schema
        ]

    def as_json(self) -> Json:
        return {
            "source": self.plan.source.name,
            "projection": projection(self.plan),
            "notes": self.notes,
            "recomputed": self.is_recomputed,
            "schema": self.result.schema,
            "rows": self.result.rows,
            "hasMore": self.result.has_more,
            **self.result.extra,
        }

    def as_download(self) -> HttpResponse:
        schema, name = self.result.schema, f"{self.plan.dataset.name}.csv"
        rows = [[_cell(each, row[each["id"]]) for each in schema] for row in self.result.rows]
        return HttpResponse(
            BYTE_ORDER_MARK + csv_lines([self.headings, *rows]),
            headers=saved_as(name, CSV),
        )


def open_result(caller: Caller, receipt: str) -> WholeResult:
    """The rows that were given, if they are kept and the plan is the same. Else it runs again."""
    entry = entry_behind(receipt)
    try:
        own = replace(scope_for(caller, entry.source), use=Use(via="result"))
        scope, plan = planned_again(own, entry, "")
    except (NotFound, Rejected):
        raise no_such_receipt() from None
    kept = KeptResult.objects.filter(query=entry, query__plan_hash=plan.hash).first()
    result = Result(**kept.content) if kept else run_query(scope, entry.query, entry.anchor).result
    return WholeResult(entry, plan, notes(scope, plan), result, is_recomputed=kept is None)


def _cell(column: Json, value: Any) -> Any:
    if value is not None and column["kind"] in (Kind.DECIMAL, Kind.MONEY):
        return Decimal(value)
    return value["start"] if value and column["kind"] == Kind.PERIOD else value
