"""What a query means, in plain Python over lists of rows. It shares no code with the compiler."""

import operator
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

DAY = timedelta(days=1)
WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
OF_A_VALUE = {
    **{"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge},
    **{"contains": operator.contains, "startsWith": str.startswith},
}


class Evaluator:
    """Takes a catalog as its document, and gives numbers as fractions and periods as dates."""

    def __init__(self, catalog, tables, partitions, anchor):
        self.datasets = {dataset["name"]: dataset for dataset in catalog["datasets"]}
        self.zone, self.week_start = ZoneInfo(catalog["timezone"]), catalog["week_start"]
        self.tables, self.partitions, self.anchor = tables, partitions, anchor

    def run(self, query):
        name = query["from"]
        rows = [self.reader(name, row) for row in self.tables[name] if self.may_read(name, row)]
        rows = [row for row in rows if self.holds(query.get("where"), row)]
        if query["mode"] == "records":
            rows = ordered(rows, query["order"], [f"{name}.id"], lambda row, by: row(by))
            return [[row(each["field"]) for each in query["select"]] for row in rows]
        groups = [row for row in self.groups(query, rows) if self.holds(query["having"], row.get)]
        ties = [each["id"] for each in query["dimensions"]]
        return [list(row.values()) for row in ordered(groups, query["order"], ties, dict.get)]

    def reader(self, name, row):
        return lambda field: self.follow(name, row, field.removeprefix(f"{name}."), guarded=True)

    def follow(self, name, row, path, guarded):
        *edges, field = path.split(".")
        for step in edges:
            edge = next(each for each in self.datasets[name]["edges"] if each["name"] == step)
            name, key = edge["target"], row[edge["field"]]
            row = next((each for each in self.tables[name] if each["id"] == key), None)
            if row is None or (guarded and not self.may_read(name, row)):
                return None
        return row[field]

    def may_read(self, name, row):
        dataset = self.datasets[name]
        return all(
            self.partitions[partition] == "*"
            or self.follow(name, row, path, guarded=False) in self.partitions[partition]
            for partition, path in dataset["partitions"].items()
        ) and all(self.passes(test, row[test["field"]]) for test in dataset.get("defaults", []))

    def holds(self, node, read):
        match node and node["kind"]:
            case None:
                return True
            case "not":
                return not self.holds(node["item"], read)
            case "predicate":
                return self.passes(node, read(node["field"]))
        return (all if node["kind"] == "and" else any)(self.holds(n, read) for n in node["items"])

    def passes(self, test, value):
        op = test["op"]
        if value is None:
            return op in ("isNull", "ne", "notIn")
        if op in ("isNull", "isNotNull"):
            return op == "isNotNull"
        if "unit" in test:
            return self.is_within(test, value)
        given = [typed_like(value, each) for each in test.get("values") or [test["value"]]]
        if op in OF_A_VALUE:
            return OF_A_VALUE[op](value, given[0])
        return (value in given) == (op in ("eq", "in"))

    def is_within(self, test, value):
        unit, now = test["unit"], self.anchor.astimezone(self.zone)
        if test["op"] != "inLast":
            period = self.period(now, unit)
            wanted = period if test["op"] == "inCurrent" else self.period(period - DAY, unit)
            return self.period(value, unit) == wanted
        day = now.date()
        for _ in range(test["amount"]):
            day = (
                day.replace(day=1) - DAY if unit == "month" else day - DAY * (1, 7)[unit == "week"]
            )
        if unit == "month":
            day = day.replace(day=min(day.day, now.day))
        if not isinstance(value, datetime):
            value = self.instant(datetime.combine(value, datetime.min.time()))
        return self.instant(datetime.combine(day, now.time())) <= value <= self.anchor

    def instant(self, wall):
        """The first moment at which the clocks show `wall` or later, by walking up to it."""
        moment = (wall.replace(tzinfo=self.zone) - timedelta(hours=3)).astimezone(UTC)
        moment = moment.replace(minute=0, second=0, microsecond=0)
        step = timedelta(minutes=15)  # offsets change only on a quarter of an hour
        while (shown := moment.astimezone(self.zone).replace(tzinfo=None)) + step <= wall:
            moment += step
        return moment + max(wall - shown, timedelta())

    def period(self, value, grain):
        day = value.astimezone(self.zone).date() if isinstance(value, datetime) else value
        while grain == "week" and WEEKDAYS[day.weekday()] != self.week_start:
            day -= DAY
        return day.replace(day=1) if grain == "month" else day

    def groups(self, query, rows):
        dimensions = query["dimensions"]
        members = {} if dimensions else {(): []}
        for row in rows:
            members.setdefault(tuple(self.key(each, row) for each in dimensions), []).append(row)
        for key, group in members.items():
            outputs = {each["id"]: value for each, value in zip(dimensions, key, strict=True)}
            for metric in query["metrics"]:
                outputs[metric["id"]] = self.metric(metric, group, outputs)
            yield outputs

    def key(self, dimension, row):
        value = row(dimension["field"])
        return self.period(value, dimension["grain"]) if value and "grain" in dimension else value

    def metric(self, metric, rows, earlier):
        if metric["kind"] == "ratio":
            return quotient(earlier[metric["numerator"]], earlier[metric["denominator"]])
        rows = [row for row in rows if self.holds(metric.get("where"), row)]
        values = [row(metric["field"]) for row in rows] if "field" in metric else rows
        values, op = [value for value in values if value is not None], metric["op"]
        if op.startswith("count"):
            return len(set(values) if op == "countDistinct" else values)
        if not values:
            return None
        if op in ("min", "max"):
            return (min if op == "min" else max)(values)
        total = sum(map(Fraction, values))
        return total if op == "sum" else quotient(total, len(values))


def quotient(numerator, denominator):
    if numerator is None or not denominator:
        return None
    return round(Fraction(numerator) / Fraction(denominator), 9)


def typed_like(value, literal):
    if isinstance(value, date):
        return type(value).fromisoformat(literal)
    return Fraction(literal) if type(value) in (int, Decimal, Fraction) else literal


def ordered(rows, order, ties, read):
    for entry in reversed([*order, *({"by": name, "dir": "asc"} for name in ties)]):
        known = [row for row in rows if read(row, entry["by"]) is not None]
        known.sort(key=lambda row: read(row, entry["by"]), reverse=entry["dir"] == "desc")
        rows = known + [row for row in rows if read(row, entry["by"]) is None]
    return rows
