"""Keeps a write inside its scope, by asking the database as a query would."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.utils import timezone
from psycopg.sql import SQL

from knowledge.catalog.definition import Dataset, Edge, Field
from knowledge.catalog.query.filtering import ROOT, Rows
from knowledge.catalog.query.naming import guard_of
from knowledge.catalog.query.plan import Column, Comparison, Guard, Join, Limit, Plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.query.rejections import Problem, quoted
from knowledge.catalog.records.checking import Record
from knowledge.catalog.scope import Scope
from knowledge.catalog.storage.reading import read

UNUSABLE = Problem("id_unusable", "/records", "These ids cannot all be used. Choose others.")


class Confinement:
    """The dataset's own default filters play no part: a record may be written as voided."""

    def __init__(
        self, scope: Scope, dataset: Dataset, key: Field, records: Mapping[str, Record]
    ) -> None:
        self.scope, self.dataset, self.key, self.records = scope, dataset, key, records
        self.limits = guard_of(scope, dataset).limits
        self.paths = {id: f"/records/{at}" for at, id in enumerate(records)}
        query = {"version": "1", "mode": "records", "from": dataset.name, "take": 1, "order": []}
        self.plan = plan_query(
            scope, query | {"select": [f"{dataset.name}.{key.name}"]}, timezone.now()
        )

    def clashes(self, *, may_replace: bool) -> tuple[list[Problem], list[Problem]]:
        """Before the write: with records that the scope may read, and with hidden ones."""
        taken = self._ids(self._within(()))
        seen = self._ids(self._within(self.limits)) if taken else set()
        advice = 'Choose another, or use the mode "replace"'
        plain = [
            Problem("id_taken", f"{path}/id", f"The id {quoted(id)} is taken. {advice}.")
            for id, path in self.paths.items()
            if id in seen and not may_replace
        ]
        return plain, [UNUSABLE] if taken - seen else []

    def strays(self) -> Iterator[Problem]:
        """After the write. A row that is out of reach is refused as one that does not exist."""
        strayed: set[str] = set()
        for limit in self.limits:
            for id in self._others(self._ids(self._within((limit,)))):
                strayed.add(id)
                yield self._outside(limit, id)
        for edge in self.scope.edges(self.dataset):
            for id in self._others(strayed | self._linked(edge)):
                if (value := self.records[id][edge.field]) is not None:
                    message = f"{edge.target} has no row {quoted(value)} that you may read."
                    yield Problem("unknown_reference", self._path(id, edge.field), message)

    def _outside(self, limit: Limit, id: str) -> Problem:
        hops = limit.route.hops
        start = hops[0][0].field if hops else limit.route.field.name
        allowed = ", ".join(map(quoted, limit.values[:20])) or "there are none"
        message = f"The record's {limit.partition} must be one that your scope allows: {allowed}."
        return Problem(
            "outside_scope", self._path(id, start), message, () if hops else limit.values
        )

    def _path(self, id: str, field: str) -> str:
        if field == self.key.name:
            return f"{self.paths[id]}/id"
        return f"{self.paths[id]}/value" + (f"/{field}" if field in self.records[id] else "")

    def _others(self, ids: Collection[str]) -> list[str]:
        return [id for id in self.records if id not in ids]

    def _within(self, limits: tuple[Limit, ...]) -> Plan:
        own = Comparison(Column((), self.key), "in", tuple(self.records))
        return replace(self.plan, guard=Guard(self.dataset, limits, (own,)))

    def _linked(self, edge: Edge) -> set[str]:
        """The records whose edge leads to a row that may be read."""
        target = self.scope.dataset(edge.target)
        if not (target and target.key_field):
            return set()
        join = Join((edge.name,), edge, guard_of(self.scope, target))
        found = Comparison(Column(join.edges, target.key_field), "isNotNull")
        return self._ids(replace(self._within(()), joins=(join,), where=found))

    def _ids(self, plan: Plan) -> set[Any]:
        rows = Rows(plan)
        statement = SQL("SELECT {} FROM {} WHERE {}").format(
            rows.table(self.dataset).key(ROOT), rows.tables(), rows.where()
        )
        return {id for (id,) in read(plan.source, self.dataset, statement, rows.params)}
