"""Turns a query into a plan, under one scope and one anchor."""

from datetime import datetime
from typing import Any

from knowledge.catalog.definition import Field
from knowledge.catalog.definition.fields import nfc
from knowledge.catalog.query import outputs
from knowledge.catalog.query.conditions import SCALAR, Conditions
from knowledge.catalog.query.grammar import QUALITY_PROFILES, check_structure
from knowledge.catalog.query.naming import Names, dataset_named, guard_of
from knowledge.catalog.query.plan import (
    Aggregate,
    Column,
    Condition,
    Ordering,
    Plan,
    Ratio,
    Search,
    Selected,
)
from knowledge.catalog.query.rejections import Problem, Problems, Rejected, not_one_of, quoted
from knowledge.catalog.scope import Scope
from providers.messages import Json


def plan_query(scope: Scope, query: Any, anchor: datetime) -> Plan:
    """Raises Rejected."""
    check_structure(query)
    return _Planner(scope, query, anchor).plan()


class _Planner:
    def __init__(self, scope: Scope, query: Json, anchor: datetime) -> None:
        self.scope, self.query, self.anchor = scope, query, anchor
        self.names = Names(scope, dataset_named(scope, query["from"], "/from"))
        self.conditions = Conditions(self.names.column, scope.catalog, anchor)
        self.problems = Problems()
        self.selected: list[Selected] = []
        self.metrics: list[Aggregate | Ratio] = []
        self.results: dict[str, Field] = {}

    def plan(self) -> Plan:
        where = having = search = None
        with self.problems.gathering():
            where = self.conditions.within(self.query, "where")
        if self.query["mode"] == "retrieve":
            with self.problems.gathering():
                search = self._search()
        self._resolve_outputs()
        # An output that was refused has no kind, so what is said of it cannot be judged yet.
        if not (refused := self._declared_ids() - self.results.keys()):
            with self.problems.gathering():
                having = self._having()
        order = []
        for path, entry in self._entries("order"):
            with self.problems.gathering():
                if entry["by"] not in refused:
                    by = self._ordered_by(entry["by"], f"{path}/by")
                    order.append(Ordering(by, entry.get("dir") == "desc"))
        self.problems.raise_any()
        return Plan(
            source=self.scope.source,
            mode=self.query["mode"],
            guard=guard_of(self.scope, self.names.dataset),
            joins=tuple(self.names.joins.values()),
            where=where,
            selected=tuple(self.selected),
            metrics=tuple(self.metrics),
            having=having,
            order=tuple(order),
            search=search,
            take=self.query["take"],
            capabilities=self.names.capabilities,
            anchor=self.anchor,
            after_write=self.query.get("afterWrite"),
        )

    def _entries(self, key: str) -> list[tuple[str, Any]]:
        return [(f"/{key}/{n}", entry) for n, entry in enumerate(self.query.get(key) or [])]

    def _declared_ids(self) -> set[str]:
        entries = [e for key in ("select", "dimensions", "metrics") for _, e in self._entries(key)]
        return {entry["id"] for entry in entries if isinstance(entry, dict) and entry.get("id")}

    def _resolve_outputs(self) -> None:
        for key, resolve in [("select", outputs.selected), ("dimensions", outputs.dimension)]:
            for path, node in self._entries(key):
                with self.problems.gathering():
                    self._add(resolve(self.names, node, path), path)
        refused: set[str] = set()
        for path, node in self._entries("metrics"):
            with self.problems.gathering():
                if node["kind"] == "aggregate":
                    self._add(outputs.aggregate(self.names, self.conditions, node, path), path)
                elif refused.isdisjoint([node["numerator"], node["denominator"]]):
                    earlier = {each.result.name: each.result for each in self.metrics}
                    self._add(outputs.ratio(earlier, node, path), path)
            refused |= {node["id"]} - self.results.keys()

    def _add(self, output: Selected | Aggregate | Ratio, path: str) -> None:
        if (name := output.result.name) in self.results:
            message = f'Two outputs have the id {quoted(name)}. Give this one another "id".'
            raise Rejected(Problem("duplicate_output_id", path, message))
        self.results[name] = output.result
        if isinstance(output, Selected):
            self.selected.append(output)
        else:
            self.metrics.append(output)

    def _having(self) -> Condition | None:
        def output(name: str, path: str) -> Column:
            if name not in self.results:
                raise self._no_output("unknown_having_alias", path, "having field", name)
            return Column((), self.results[name])

        return Conditions(output, self.scope.catalog, self.anchor).within(self.query, "having")

    def _ordered_by(self, name: str, path: str) -> Column:
        if self.query["mode"] == "records":
            if chosen := next((e for e in self.selected if e.result.name == name), None):
                name = f"{self.names.dataset.name}.{chosen.column}"
            if "." in name:
                return outputs.column_of_kind(self.names, name, path, SCALAR, "an order")
        if name not in self.results:
            raise self._no_output("unknown_order_alias", path, "order entry", name)
        return Column((), self.results[name])

    def _no_output(self, code: str, path: str, what: str, name: str) -> Rejected:
        return Rejected(not_one_of(code, path, what, name, "the query's output ids", self.results))

    def _search(self) -> Search:
        """A search gives every field that the scope may see."""
        dataset, node = self.names.dataset, self.query["search"]
        for field in self.scope.fields(dataset):
            self._add(outputs.selected(self.names, f"{dataset.name}.{field.name}", ""), "")
        specs = {spec.name: spec for spec in self.scope.embeddings(dataset)}
        if not (spec := specs.get(using := node["using"])):
            path, among = "/search/using", "the dataset's embeddings"
            raise Rejected(not_one_of("unknown_embedding", path, "using", using, among, specs))
        accuracy, quality = node.get("accuracy"), node.get("quality")
        return Search(
            spec, nfc(node["text"]), accuracy or "approximate", quality or QUALITY_PROFILES[0]
        )
