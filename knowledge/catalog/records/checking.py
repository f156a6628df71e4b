"""Whether records fit their dataset, before any of them is stored."""

from collections.abc import Mapping, Sequence
from typing import Any

from knowledge.catalog.definition import Dataset, Field, Kind
from knowledge.catalog.definition.values import BadValue, from_json
from knowledge.catalog.log.receipts import planned_again, verified
from knowledge.catalog.query.rejections import Problem, Problems, Rejected, not_one_of, pointer
from knowledge.catalog.scope import Scope

MAX_RECEIPTS = 200

Record = dict[str, Any]  # a typed value, or None, for each field that the scope may see


def writable_named(scope: Scope, name: str) -> tuple[Dataset, Field]:
    """The dataset and its key. What is hidden, missing or only read is refused alike."""
    writable = {each.name: each for each in scope.datasets() if scope.may_write(each)}
    if (dataset := writable.get(name)) and dataset.key_field:
        return dataset, dataset.key_field
    among = "the datasets that you may write"
    raise Rejected(not_one_of("unknown_dataset", "/dataset", "dataset", name, among, writable))


def checked_records(
    scope: Scope, dataset: Dataset, key: Field, given: Sequence[tuple[str, Mapping[str, Any]]]
) -> dict[str, Record]:
    """By id, in the order given. Raises Rejected, with the problems of them all."""
    checker = _Checker(scope, dataset, key)
    for at, (id, value) in enumerate(given):
        checker.add(id, value, f"/records/{at}")
    checker.problems.raise_any()
    return checker.records


class _Checker:
    def __init__(self, scope: Scope, dataset: Dataset, key: Field) -> None:
        self.scope, self.key = scope, key
        self.fields = {field.name: field for field in scope.fields(dataset) if field != key}
        self.problems = Problems()
        self.records: dict[str, Record] = {}
        self.receipts: set[str] = set()

    def add(self, id: str, value: Mapping[str, Any], path: str) -> None:
        record: Record = {}
        with self.problems.gathering():
            record[self.key.name] = typed_id = self._typed(self.key, id, f"{path}/id")
            if self.records.setdefault(typed_id, record) is not record:
                raise Rejected(Problem("duplicate_id", f"{path}/id", "Two records have this id."))
        for name in value:
            with self.problems.gathering():
                self._require_known(name, value[name] == id, pointer(f"{path}/value", name))
        for name, field in self.fields.items():
            with self.problems.gathering():
                record[name] = self._typed(field, value.get(name), f"{path}/value/{name}")

    def _require_known(self, name: str, repeats_id: bool, path: str) -> None:
        if name == self.key.name and not repeats_id:
            message = "This field holds the record's id. Leave it out of the value."
            raise Rejected(Problem("invalid_value", path, message))
        if name != self.key.name and name not in self.fields:
            among = "the dataset's fields"
            raise Rejected(not_one_of("unknown_field", path, "field", name, among, self.fields))

    def _typed(self, field: Field, value: Any, path: str) -> Any:
        if field.required and value in (None, []):
            message = f'The field "{field.name}" needs a value.'
            raise Rejected(Problem("missing_key", path, message, field.values))
        if value is None:
            return None
        try:
            typed = from_json(field, value)
        except BadValue as error:
            raise Rejected(Problem("invalid_value", path, str(error), field.values)) from None
        if field.kind is Kind.EVIDENCE:
            for at, item in enumerate(typed):
                with self.problems.gathering():
                    self._verify(item["executionReceipt"], f"{path}/{at}/executionReceipt")
        return typed

    def _verify(self, receipt: str, path: str) -> None:
        """Evidence is a query that really ran here, and that the writer could run again."""
        if receipt in self.receipts:
            return
        if len(self.receipts) == MAX_RECEIPTS:
            message = f"One write may cite {MAX_RECEIPTS} different receipts."
            raise Rejected(Problem("limit_exceeded", path, message))
        planned_again(self.scope, verified(self.scope, receipt, path), path)
        self.receipts.add(receipt)
