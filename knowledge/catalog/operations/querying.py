"""explain_query, run_query and run_receipt."""

from datetime import datetime
from typing import Annotated, Any

import pydantic
from django.utils import timezone
from pydantic import WithJsonSchema

from knowledge.catalog.definition import Field, Kind
from knowledge.catalog.definition.values import from_json
from knowledge.catalog.derived.reaching import reaching
from knowledge.catalog.log import running
from knowledge.catalog.log.executing import planner_cost
from knowledge.catalog.log.receipts import verified
from knowledge.catalog.operations.registry import Arguments, operation
from knowledge.catalog.query import explaining
from knowledge.catalog.query.grammar import QUERY
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.records.watermarks import write_behind
from knowledge.catalog.scope import Budgets, Scope
from providers.messages import Json

# In the units of PostgreSQL's planner. A query past it may well run out of time.
EXPENSIVE = 2_000_000
# The longest `inLast` from any of these stays inside the calendar.
ANCHOR_YEARS = range(1900, 9000)


class Question(Arguments):
    query: Annotated[Any, WithJsonSchema(QUERY.schema())]
    anchor: Annotated[datetime | None, WithJsonSchema({"type": "string"})] = pydantic.Field(
        None, description="What relative times count from, as 2026-08-25T12:00:00Z. Usually now."
    )

    @pydantic.field_validator("anchor", mode="before")
    @classmethod
    def _is_a_moment(cls, given: Any) -> Any:
        if given is None:
            return None
        anchor = from_json(Field(name="anchor", kind=Kind.TIMESTAMP), given)
        if anchor.year not in ANCHOR_YEARS:
            raise ValueError(f"Its year must be from {ANCHOR_YEARS[0]} to {ANCHOR_YEARS[-1]}")
        return anchor


class ReceiptQuestion(Arguments):
    receipt: str = pydantic.Field(description="An executionReceipt, exactly as it was given.")


@operation(Question)
def explain_query(scope: Scope, arguments: Question) -> Json:
    """Checks a query without running it or spending budget. Gives its result schema, its cost and
    the filters and dates that would apply, or else errors with the valid alternatives."""
    scope = reaching(scope, arguments.query)
    plan = plan_query(scope, arguments.query, arguments.anchor or timezone.now())
    write_behind(plan)
    is_approximate = plan.search and plan.search.accuracy == "approximate"
    return {
        "status": "accepted",
        "effectivePlanHash": plan.hash,
        "resultSchema": explaining.result_schema(plan),
        "determinism": {
            "query": "approximate" if is_approximate else "exact",
            "snapshot": "readYourWrites",
        },
        "projection": explaining.projection(plan),
        "pushdown": explaining.pushdown(plan),
        "compensation": [],
        "cost": _cost(scope, plan),
        "notes": explaining.notes(scope, plan),
    }


@operation(Question)
def run_query(scope: Scope, arguments: Question) -> Json:
    """Runs a query. You get up to 20 rows and a receipt; the person can open the whole result.
    Mode `records` takes `select` and `order`. Mode `aggregate` takes `metrics`, and may take
    `dimensions`, `having` and `order`. Mode `retrieve` takes `search`. Write a field as
    `dataset.field` or `edge.field`, and decimals and money as strings. The ops `in` and `notIn`
    take `values`, `inLast` takes `amount` and `unit`, `inCurrent` and `inPrevious` take `unit`,
    `isNull` and `isNotNull` take nothing, and the rest take `value`. Your scope and the default
    filters are applied for you."""
    return running.run_query(scope, arguments.query, arguments.anchor or timezone.now()).as_answer()


@operation(ReceiptQuestion)
def run_receipt(scope: Scope, arguments: ReceiptQuestion) -> Json:
    """Runs the query behind a receipt again, at its original anchor, on today's rows and within
    your own scope. Use it to check the evidence of a stored record."""
    return running.run_again(scope, verified(scope, arguments.receipt, "/receipt")).as_answer()


def _cost(scope: Scope, plan: Plan) -> Json:
    rows, verdict = explaining.estimated_rows(plan), "ok"
    if planner_cost(plan) > EXPENSIVE:
        verdict = "expensive"
    left = scope.budgets if scope.use.is_budgeted else Budgets()
    if left.queries == 0 or (left.rows is not None and rows > left.rows):
        verdict = "overBudget"
    return {"verdict": verdict, "estimatedRows": rows}
