"""One record as a case."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from core.errors import Invalid
from evals.scoring.reference import final_answer
from evals.shapes import CaseShape, Expected
from evals.suites.files import promptfoo, values
from evals.suites.files.records import Cell, Record
from evals.suites.files.roles import MAY_BE_SHARED, Role, plain_name
from evals.suites.services import check_case, parse_case

NOTES = {
    "worked_solution": "the reference ends in “#### N” and is read as N. The rest is metadata",
    "several_references": "there are several references. The first is used, and all are metadata",
    "messages_set_aside": "system or tool messages are metadata, since an agent has its own",
    "assertion_not_checked": "an assertion has no counterpart here. It is metadata, and unchecked",
    "needs_a_judge": "an assertion is for a model to grade. It is the reference: choose a judge",
}


class Draft:
    """Raises Invalid. `notes` are keys of NOTES."""

    def __init__(self, record: Record, roles: Mapping[str, Role]) -> None:
        if record.problem:
            raise Invalid(record.problem)
        self.notes: set[str] = set()
        self._expected: dict[str, Any] = {}
        self._metadata: dict[str, Any] = {}
        self._given: defaultdict[Role, dict[str, Any]] = defaultdict(dict)
        for column, value in record.values.items():
            self._given[roles[column]][column] = values.unmarked(value)
        self._require_one_each()

    def case(self) -> CaseShape:
        self._keep_metadata()
        self._take_assertions()
        written = {"input": self._input(), "name": values.text_in(self._one(Role.NAME, ""))}
        self._take_reference()
        self._take_checks()
        shape = parse_case(written | {"expected": self._expected, "metadata": self._metadata})
        check_case(shape)
        return shape

    def _one(self, role: Role, default: Any = None) -> Any:
        return next(iter(self._given[role].values()), default)

    def _require_one_each(self) -> None:
        for role, columns in self._given.items():
            if len(columns) > 1 and role not in MAY_BE_SHARED:
                first, second, *_ = columns
                raise Invalid(f"“{first}” and “{second}” are both read as {role}. Choose one.")

    def _keep_metadata(self) -> None:
        for column, value in self._given[Role.METADATA].items():
            whole = values.structured(value) if plain_name(column) == "metadata" else None
            key = column.removeprefix("__metadata:")
            self._metadata |= whole if isinstance(whole, dict) else {key: value}

    def _input(self) -> Any:
        if not (given := self._given[Role.INPUT]):
            raise Invalid("It has no input. Fill that in, or delete the row.")
        if len(given) > 1:
            return values.labelled(given)
        conversation = values.conversation_in(self._one(Role.INPUT))
        if conversation.aside:
            self._set_aside("messages_set_aside", other_messages=conversation.aside)
        if conversation.answer is not None:
            self._expected["answer"] = conversation.answer
        return conversation.input

    def _take_assertions(self) -> None:
        assertions = [values.text_in(each) for each in self._given[Role.ASSERTION].values()]
        variables = self._metadata | self._given[Role.ANSWER] | self._given[Role.INPUT]
        self._expected, unchecked = promptfoo.expectations_in(assertions, variables)
        if unchecked:
            self._set_aside("assertion_not_checked", unchecked_assertions=unchecked)
        if "answer" in self._expected:
            self.notes.add("needs_a_judge")

    def _take_reference(self) -> None:
        for column, value in self._given[Role.ANSWER].items():
            whole = values.structured(value)
            if isinstance(whole, dict) and _is_an_expected(column, whole):
                self._expected |= {key.lower(): part for key, part in whole.items()}
                continue
            if isinstance(value, list):
                if len(value) > 1:
                    self._set_aside("several_references", references=value)
                value = value[0] if value else None
            if value is not None:
                self._expected["answer"] = self._without_working(values.text_in(value))

    def _without_working(self, reference: str) -> str:
        if (final := final_answer(reference)) == reference.strip():
            return reference
        self._set_aside("worked_solution", worked_solution=reference)
        return final

    def _take_checks(self) -> None:
        readers: dict[Role, Callable[[Any], Any]] = {
            Role.TOOLS: values.names_in,
            Role.AGENTS: values.names_in,
            Role.SOURCES: values.names_in,
            Role.FORBIDDEN_TOOLS: values.names_in,
            Role.EXACT: values.text_in,
            Role.CONTAINS: values.phrases_in,
            Role.REGEX: values.text_in,
            Role.JSON_SCHEMA: _schema_in,
        }
        for role, read in readers.items():
            if (value := self._one(role)) is not None and (found := read(value)) is not None:
                self._expected[role.value] = found

    def _set_aside(self, note: str, **metadata: Any) -> None:
        self.notes.add(note)
        self._metadata = metadata | self._metadata


def _is_an_expected(column: str, value: dict[str, Any]) -> bool:
    """Under `expected`, one known key is enough, so that a misspelt other is refused by name."""
    known = [key for key in value if key.lower() in Expected.model_fields]
    return len(known) == len(value) or (bool(known) and plain_name(column) == "expected")


def _schema_in(value: Any) -> Any:
    return values.structured(Cell(value) if isinstance(value, str) else value)
