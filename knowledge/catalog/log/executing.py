"""Gets a plan's rows from the database that holds them."""

from psycopg.sql import SQL

from knowledge.catalog.log.results import Result, json_rows
from knowledge.catalog.query.compiling import compile_plan
from knowledge.catalog.query.derived import Derived
from knowledge.catalog.query.explaining import result_schema
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.records.watermarks import write_behind
from knowledge.catalog.retrieval.searching import retrieve
from knowledge.catalog.scope import Scope
from knowledge.catalog.storage.reading import read
from providers.accounting import Purpose
from providers.budget import lone_call_budget


def execute(scope: Scope, plan: Plan) -> Result:
    write = write_behind(plan)
    if plan.search:
        budget = scope.use.model_budget or lone_call_budget(scope.caller, Purpose.SEARCH)
        return retrieve(plan, plan.search, write, budget)
    statement = compile_plan(plan, limit=plan.take + 1)
    rows = read(plan.source, plan.dataset, statement.text, statement.params)
    return Result(result_schema(plan), json_rows(plan, rows[: plan.take]), len(rows) > plan.take)


def planner_cost(plan: Plan) -> float:
    """In PostgreSQL's units. For a search, it is the cost of finding its candidates."""
    if isinstance(plan.dataset, Derived):
        return 0
    statement = compile_plan(plan)
    explaining = SQL("EXPLAIN (FORMAT JSON) {}").format(statement.text)
    [([explained],)] = read(plan.source, plan.dataset, explaining, statement.params)
    return float(explained["Plan"]["Total Cost"])
