"""A plan in words. Nothing here names what the scope may not see."""

import json
from datetime import UTC, date, datetime, timedelta
from math import prod
from typing import Any

from knowledge.catalog.definition import Dataset, Field, Kind
from knowledge.catalog.query.derived import Derived
from knowledge.catalog.query.periods import period_start
from knowledge.catalog.query.plan import (
    Aggregate,
    Comparison,
    Condition,
    Guard,
    Junction,
    Limit,
    Plan,
    Ratio,
    Relative,
    Selected,
)
from knowledge.catalog.scope import Scope
from providers.messages import Json

_WORDS = {"isNull": "is null", "isNotNull": "is not null"}
_DAYS_IN = {"day": 1, "week": 7, "month": 30.4}


def instant(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def kind_of(field: Field) -> Json:
    return field.model_dump(
        mode="json",
        include={"kind", "values", "currency", "places", "grain"},
        exclude_defaults=True,
    )


def result_schema(plan: Plan) -> list[Json]:
    return [{"id": field.name, **kind_of(field)} for field in plan.results]


def projection(plan: Plan) -> str:
    order = [f"{each.by} {'desc' if each.descending else 'asc'}" for each in plan.order]
    selected = [] if plan.search else list(map(_selected, plan.selected))
    stages = [
        f"from {plan.dataset.name}",
        plan.where and f"where {_condition(plan.where)}",
        plan.search and f"search {plan.search.spec.name} for {_value(plan.search.text)}",
        selected and f"{'group' if plan.metrics else 'select'} {', '.join(selected)}",
        ", ".join(map(_metric, plan.metrics)),
        plan.having and f"having {_condition(plan.having)}",
        order and f"order {', '.join(order)}",
        f"take {plan.take}",
    ]
    return " | ".join(str(stage) for stage in stages if stage)


def pushdown(plan: Plan) -> list[str]:
    """What the database does, which is all of it."""
    stages = {
        "join": plan.joins,
        "filter": plan.where or plan.guard.limits or plan.guard.defaults,
        "search": plan.search,
        "group": plan.metrics and plan.selected,
        "aggregate": plan.metrics,
        "having": plan.having,
        "order": plan.order or plan.selected,
        "limit": True,
    }
    return [name for name, present in stages.items() if present]


def notes(scope: Scope, plan: Plan) -> list[str]:
    limits = [_limit(scope, each.dataset, limit) for each in plan.guards for limit in each.limits]
    defaults = [text for guard in plan.guards for text in defaults_in_words(scope, guard)]
    zone = plan.source.catalog.zone
    spans = [f"{_relative(each)} = {_span(each, plan)}" for each in plan.relatives]
    lines = [
        *([plan.dataset.note] if isinstance(plan.dataset, Derived) else []),
        *(f"scope filter applied: {text}" for text in limits),
        *(f"default filter applied: {text}" for text in defaults),
        f"anchor: {instant(plan.anchor)} ({', '.join([*dict.fromkeys(spans), zone.key])})",
    ]
    return list(dict.fromkeys(lines))


def defaults_in_words(scope: Scope, guard: Guard) -> list[str]:
    name, visible = guard.dataset.name, scope.fields(guard.dataset)
    return [
        f"{name}.{_condition(test)}"
        if test.column.field in visible
        else f"some of {name} is left out"
        for test in guard.defaults
    ]


def estimated_rows(plan: Plan) -> int:
    """At most, judged by the plan alone. The database's statistics count hidden rows too."""
    if plan.mode != "aggregate":
        return plan.take
    return min(plan.take, prod(_groups(plan, each) for each in plan.selected))


def _groups(plan: Plan, dimension: Selected) -> int:
    field, where = dimension.result, plan.where
    if field.kind in (Kind.ENUM, Kind.BOOLEAN):
        return (len(field.values) or 2) + (not dimension.column.field.required)
    required = where.items if isinstance(where, Junction) and where.kind == "and" else [where]
    for test in required:
        if dimension.grain and isinstance(test, Relative) and test.column == dimension.column:
            days = _days(test, plan)
            first, last = (period_start(day, dimension.grain, plan.source.catalog) for day in days)
            return round((last - first).days / _DAYS_IN[dimension.grain]) + 1
    return plan.take


def _limit(scope: Scope, dataset: Dataset, limit: Limit) -> str:
    holder = limit.route.hops[-1][1] if limit.route.hops else dataset
    if scope.dataset(holder.name) and limit.route.field in scope.fields(holder):
        return f"{holder.name}.{limit.route.field.name} in {list(limit.values)}"
    return f"partition {limit.partition} in {list(limit.values)}"


def _days(test: Relative, plan: Plan) -> list[date]:
    ends = [test.start, test.end - timedelta(microseconds=1)]
    return [end.astimezone(plan.source.catalog.zone).date() for end in ends]


def _span(test: Relative, plan: Plan) -> str:
    if test.op == "inLast":
        return f"since {test.start.astimezone(plan.source.catalog.zone).isoformat()}"
    first, last = _days(test, plan)
    return str(first) if first == last else f"{first} to {last}"


def _relative(test: Relative) -> str:
    return f"inLast {test.amount} {test.unit}" if test.op == "inLast" else f"{test.op} {test.unit}"


def _condition(condition: Condition) -> str:
    match condition:
        case Relative(column):
            return f"{column} {_relative(condition)}"
        case Comparison(column, "in" | "notIn" as op, values):
            return f"{column} {op} [{', '.join(map(_value, values))}]"
        case Comparison(column, op, values):
            return " ".join([str(column), _WORDS.get(op, op), *map(_value, values)])
    items = [
        f"({_condition(e)})" if isinstance(e, Junction) else _condition(e) for e in condition.items
    ]
    return f"not {items[0]}" if condition.kind == "not" else f" {condition.kind} ".join(items)


def _selected(output: Selected) -> str:
    name = output.result.name
    text = f"{output.grain}({output.column})" if output.grain else str(output.column)
    return text if name in (text, output.grain) else f"{text} as {name}"


def _metric(metric: Aggregate | Ratio) -> str:
    if isinstance(metric, Ratio):
        return f"{metric.numerator} / {metric.denominator} as {metric.result.name}"
    only = f" where {_condition(metric.where)}" if metric.where else ""
    return f"{metric.op}({(str(metric.column or '') + only).strip()}) as {metric.result.name}"


def _value(value: Any) -> str:
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return instant(value) if isinstance(value, datetime) else str(value)
