"""The compiler against a plain evaluator, over random rows, queries, scopes and clock changes."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from random import Random

import pytest

from knowledge.catalog.definition import Catalog, SourceSpec
from knowledge.catalog.query.compiling import compile_plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.scope import Scope
from knowledge.catalog.storage.layout import create_table
from knowledge.catalog.storage.reading import read
from knowledge.catalog.storage.rows import insert_rows
from knowledge.catalog.storage.tables import Table
from tests.support.evaluator import WEEKDAYS, Evaluator
from tests.support.queries import metric, predicate

CHANGES_OF_CLOCK = [
    ("Europe/London", "2026-03-29T01:00Z"),
    ("Europe/London", "2026-10-25T01:00Z"),
    ("America/Sao_Paulo", "2018-11-04T03:00Z"),  # midnight is skipped
    ("America/Havana", "2026-11-01T05:00Z"),  # midnight comes twice, as a month begins
    ("Australia/Lord_Howe", "2026-10-03T15:30Z"),  # by half an hour
    ("Asia/Kathmandu", "2024-02-29T18:15Z"),  # no change, but a leap day ends
]
TEXTS = ["", "a", "A", "ab", "a%", "_b", "é", "Z", "\\", "'", "%s", "\uff5e", "\U0001f600"]
POOLS = {
    "id": [f"k{n}" for n in range(7)],  # the last leads nowhere
    "text": TEXTS,
    "enum": ["red", "Green", "blue"],
    "boolean": [True, False],
    "integer": [0, 1, 2, -3, 7, 2**62],
    "money": [Decimal(n) for n in ("0", "0.10", "0.20", "-5.55", "12345678901234567.89")],
    "decimal": [Decimal(n) for n in ("1e-9", "3e-9", "-1e-9", "-5e-9", "2", "0")],  # means tie
}
FIELDS = {
    "areas": {"id": "id", "name": "text"},
    "shops": {"id": "id", "name": "text", "areaId": "id", "shut": "boolean", "since": "date"},
    "sales": {"id": "id", "shopId": "id", "otherId": "id", "note": "text", "colour": "enum"}
    | {"n": "integer", "cost": "money", "rate": "decimal", "at": "timestamp", "on": "date"},
}
KEYS = {"enum": {"values": POOLS["enum"]}, "money": {"currency": "GBP"}}
POLICIES = {
    "areas": {"partitions": {"area": "id"}},
    "shops": {
        "edges": [{"name": "area", "field": "areaId", "target": "areas"}],
        "partitions": {"area": "area.id", "shop": "id"},
        "defaults": [{"field": "shut", "op": "ne", "value": True}],
    },
    "sales": {
        "edges": [
            {"name": "shop", "field": "shopId", "target": "shops"},
            {"name": "other", "field": "otherId", "target": "shops"},
        ],
        "partitions": {"area": "shop.area.id", "colour": "colour"},
        "defaults": [{"field": "note", "op": "notIn", "values": ["Z"]}],
    },
}
STARTS = {"sales": "sales", "shop": "shops", "other": "shops", "other.area": "areas"}
NAMES = {f"{s}.{name}": kind for s, of in STARTS.items() for name, kind in FIELDS[of].items()}
NUMBERS, TIMES = ("integer", "money", "decimal"), ("timestamp", "date")
UNITS = ["day", "week", "month"]


class Dice(Random):
    def __init__(self, seed, change):
        super().__init__(seed)
        self.change = datetime.fromisoformat(change)

    def value(self, kind):
        if kind not in TIMES:
            return self.choice(POOLS[kind])
        days = self.choice([0, 0, 0, 1, -1, 7, -7, 31, -30, self.randint(-40, 40)])
        near = timedelta(
            days, minutes=30 * self.randint(-3, 3), microseconds=self.choice([0, 0, -1])
        )
        return self.change + near if kind == "timestamp" else (self.change + near).date()

    def literal(self, kind):
        value = self.value(kind)
        if isinstance(value, Decimal):
            return f"{value:f}"
        return value.isoformat() if isinstance(value, date) else value

    def rows(self, dataset):
        def cell(kind):
            return self.value(kind) if self.random() > 0.12 else None

        keys = self.sample(range(count := 60 if dataset == "sales" else 6), count)
        fields = FIELDS[dataset].items()
        return [{name: cell(kind) for name, kind in fields} | {"id": f"k{n}"} for n in keys]

    def partitions(self):
        pools = {"area": POOLS["id"], "shop": POOLS["id"], "colour": POOLS["enum"]}
        return {
            name: "*" if self.random() < 0.55 else [each for each in pool if self.random() < 0.6]
            for name, pool in pools.items()
        }

    def name(self, *kinds, among=NAMES):
        kind = self.choice(sorted({k for k in among.values() if not kinds or k in kinds}))
        return self.choice([name for name in among if among[name] == kind])

    def condition(self, among=NAMES, depth=0):
        if depth < 3 and self.random() < 0.35:
            items = [self.condition(among, depth + 1) for _ in range(self.randint(1, 3))]
            kind = self.choice(["and", "or", "not"])
            return {"kind": kind, **({"item": items[0]} if kind == "not" else {"items": items})}
        kind = among[name := self.name(among=among)]
        ops = ["eq", "ne", "in", "notIn", "isNull", "isNotNull"]
        ops += ["lt", "lte", "gt", "gte"] * (kind != "boolean")
        ops += ["contains", "startsWith"] * 3 * (kind == "text")
        ops += ["inLast", "inLast", "inCurrent", "inPrevious"] * 6 * (kind in TIMES)
        match op := self.choice(ops):
            case "isNull" | "isNotNull":
                return predicate(name, op)
            case "in" | "notIn":
                return predicate(name, op, values=[self.literal(kind) for _ in range(3)])
            case "inLast":
                return predicate(name, op, unit=self.choice(UNITS), amount=self.choice([1, 1, 2]))
            case "inCurrent" | "inPrevious":
                return predicate(name, op, unit=self.choice(UNITS))
        return predicate(name, op, value=self.literal(kind))

    def maybe(self, chance, among=NAMES):
        return self.condition(among) if self.random() < chance else None

    def order(self, names):
        chosen = self.sample(list(names), min(len(names), self.randint(0, 2)))
        return [{"by": name, "dir": self.choice(["asc", "desc"])} for name in chosen]

    def query(self):
        query = {"version": "1", "from": "sales", "take": self.choice([3, 100, 100])}
        query["where"] = self.maybe(0.8)
        if self.random() < 0.3:
            select = [{"field": self.name(), "id": f"s{n}"} for n in range(3)]
            return query | {"mode": "records", "select": select, "order": self.order(NAMES)}
        kinds = {}
        dimensions = [self.dimension(f"d{n}", kinds) for n in range(self.randint(0, 2))]
        metrics = [self.metric(f"m{n}", kinds) for n in range(self.randint(1, 5))]
        rest = {"having": self.maybe(0.25, kinds), "order": self.order(kinds)}
        return query | {"mode": "aggregate", "dimensions": dimensions, "metrics": metrics} | rest

    def dimension(self, output, kinds):
        if self.random() < 0.5:
            kinds[output] = NAMES[name := self.name()]
            return {"kind": "field", "field": name, "id": output}
        kinds[output], grain = "date", self.choice(UNITS)
        return {"kind": "timeBucket", "field": self.name(*TIMES), "grain": grain, "id": output}

    def metric(self, output, kinds):
        numbers = [name for name, kind in kinds.items() if name[0] == "m" and kind in NUMBERS]
        if numbers and self.random() < 0.3:
            kinds[output], (above, below) = "decimal", self.choices(numbers, k=2)
            return {"kind": "ratio", "numerator": above, "denominator": below, "id": output}
        op = self.choice(["count", "countDistinct", "sum", "avg", "avg", "min", "max"])
        if op.startswith("count"):
            name = self.choice([None, self.name()]) if op == "count" else self.name()
            kinds[output] = "integer"
        else:
            name = self.name(*NUMBERS, *(() if op in ("sum", "avg") else ("text", "enum", *TIMES)))
            kinds[output] = "decimal" if op == "avg" else NAMES[name]
        return metric(op, name, output, where=self.maybe(0.4))


def catalog_in(zone, week_start, has_defaults):
    datasets = [
        {"name": name, **POLICIES[name]}
        | {"fields": [{"name": f, "kind": k, **KEYS.get(k, {})} for f, k in fields.items()]}
        for name, fields in FIELDS.items()
    ]
    if not has_defaults:
        datasets = [dataset | {"defaults": []} for dataset in datasets]
    return {"timezone": zone, "week_start": week_start, "datasets": datasets}


@pytest.mark.parametrize(("zone", "change"), CHANGES_OF_CLOCK)
@pytest.mark.parametrize("queries", [100, pytest.param(2000, marks=pytest.mark.full)])
def test_the_compiler_agrees_with_a_plain_evaluator(db, zone, change, queries):
    dice = Dice(f"{change} {queries}", change)
    document = catalog_in(zone, dice.choice(WEEKDAYS), has_defaults="America" not in zone)
    source = SourceSpec(1, "random", "random", 1, Catalog.model_validate(document))
    tables = {name: dice.rows(name) for name in FIELDS}
    for dataset in source.catalog.datasets:
        create_table(table := Table(source, dataset))
        insert_rows(table, [list(row.values()) for row in tables[dataset.name]])

    answered = 0
    for _ in range(queries):
        query, partitions = dice.query(), dice.partitions()
        anchor = dice.value("timestamp").astimezone(UTC)
        plan = plan_query(Scope.whole(source, None).narrowed(partitions=partitions), query, anchor)
        statement = compile_plan(plan)
        rows = list(map(list, read(source, plan.dataset, statement.text, statement.params)))
        expected = Evaluator(document, tables, partitions, anchor).run(query)[: query["take"]]
        assert rows == expected, (query, partitions, anchor)
        answered += len(rows) > 1
    assert answered > queries / 5
