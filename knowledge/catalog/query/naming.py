"""Finds what a query names, among what the scope may see. The rest is as if it did not exist."""

from knowledge.catalog.definition import Dataset, Field
from knowledge.catalog.query.conditions import default_filters
from knowledge.catalog.query.plan import Column, Edges, Guard, Join, Limit
from knowledge.catalog.query.rejections import Problem, Rejected, not_one_of
from knowledge.catalog.scope import Scope

MAX_JOINS = 16


def dataset_named(scope: Scope, name: str, path: str) -> Dataset:
    if dataset := scope.dataset(name):
        return dataset
    names = [each.name for each in scope.datasets()]
    raise Rejected(not_one_of("unknown_dataset", path, "dataset", name, "the datasets", names))


def guard_of(scope: Scope, dataset: Dataset) -> Guard:
    limits = tuple(
        Limit(name, scope.catalog.route(dataset, path), tuple(sorted(values)))
        for name, path in sorted(dataset.partitions.items())
        if (values := scope.allowed(name)) is not None
    )
    return Guard(dataset, limits, default_filters(dataset))


class Names:
    """The fields that can be reached from one dataset. It keeps the joins that they take."""

    def __init__(self, scope: Scope, dataset: Dataset) -> None:
        self.scope, self.dataset = scope, dataset
        self.joins: dict[Edges, Join] = {}
        self._needed: set[str | None] = {dataset.needs}

    @property
    def capabilities(self) -> frozenset[str]:
        return frozenset(filter(None, self._needed))

    def column(self, name: str, path: str) -> Column:
        *edges, last = name.split(".")
        if not edges:
            raise self._unknown(name, path)
        if edges[0] == self.dataset.name:
            del edges[0]
        dataset: Dataset | None = self.dataset
        for count in range(1, len(edges) + 1):
            dataset = dataset and self._follow(dataset, tuple(edges[:count]), path)
        fields = self.scope.fields(dataset) if dataset else []
        if not (field := next((each for each in fields if each.name == last), None)):
            raise self._unknown(name, path)
        self._needed.add(field.capability)
        return Column(tuple(edges), field)

    def nameable(self) -> dict[str, Field]:
        """Its own fields, and those that are one edge away."""
        edges = self.scope.edges(self.dataset)
        starts = {edge.name: self.scope.dataset(edge.target) for edge in edges}
        return {
            f"{start}.{field.name}": field
            for start, dataset in [(self.dataset.name, self.dataset), *starts.items()]
            for field in (self.scope.fields(dataset) if dataset else [])
        }

    def _follow(self, start: Dataset, edges: Edges, path: str) -> Dataset | None:
        edge = next((each for each in self.scope.edges(start) if each.name == edges[-1]), None)
        if not edge or not (target := self.scope.dataset(edge.target)):
            return None
        if edges not in self.joins:
            if len(self.joins) == MAX_JOINS:
                message = f"A query may follow at most {MAX_JOINS} edges."
                raise Rejected(Problem("limit_exceeded", path, message))
            self.joins[edges] = Join(edges, edge, guard_of(self.scope, target))
            through = start.field(edge.field)
            self._needed |= {target.needs, through.capability if through else None}
        return target

    def _unknown(self, name: str, path: str) -> Rejected:
        return Rejected(
            not_one_of("unknown_field", path, "field", name, "the fields", self.nameable())
        )
