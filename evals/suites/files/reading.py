"""How a file reads as cases. Nothing is stored."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO

from django.utils.text import Truncator

from core import progress
from core.errors import Invalid
from core.spreadsheets import as_text
from evals.shapes import CaseShape
from evals.suites.files.drafting import NOTES, Draft
from evals.suites.files.records import Record, Sheet, read_sheets
from evals.suites.files.roles import Role, passed_over, roles_of
from providers.calls import Note

MAX_PROBLEMS = 10
EXAMPLE_CHARS = 120


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    role: Role
    example: str


@dataclass
class Reading:
    columns: list[Column]
    cases: list[CaseShape] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # reading stops at MAX_PROBLEMS

    def require_sound(self) -> None:
        if self.problems:
            raise Invalid(" ".join([*self.problems, "Nothing was imported."]), field="file")


def read_cases(name: str, file: IO[bytes], chosen: Mapping[str, str] | None = None) -> Reading:
    """`chosen` gives columns other roles than their names do. A file that is unreadable raises."""
    sheets = [sheet for sheet in read_sheets(name, file) if sheet.records]
    if not sheets:
        raise Invalid("It has no cases. Below a header, write one in each row.", field="file")
    columns = list(dict.fromkeys(column for sheet in sheets for column in sheet.columns))
    records = _records_of(sheets)
    roles = roles_of(columns, records, chosen or {})
    reading = Reading([Column(c, roles[c], _example(c, records)) for c in columns])
    if columns and Role.INPUT not in roles.values():
        named = Truncator(", ".join(f"“{column}”" for column in columns)).chars(300)
        reading.problems.append(
            f"No column is the input: it has {named}. Name one “input” or “question”, "
            "or say which it is."
        )
        return reading
    for column, role in passed_over(roles).items():
        if column not in (chosen or {}):
            message = f"The column “{column}” is kept as metadata, and is not read as {role}."
            reading.notes.append(Note("column_passed_over", message))
    asking = [s for s in sheets if not s.name or Role.INPUT in map(roles.get, s.columns)]
    for sheet in sheets:
        if not any(sheet is each for each in asking):
            message = f"The sheet “{sheet.name}” has no input column, and is left out."
            reading.notes.append(Note("sheet_left_out", message))
    _draft(reading, _records_of(asking), roles)
    return reading


def _draft(reading: Reading, records: Sequence[Record], roles: Mapping[str, Role]) -> None:
    noted: Counter[str] = Counter()
    for record in progress.each(records, "Reading cases"):
        try:
            draft = Draft(record, roles)
            reading.cases.append(draft.case())
            noted.update(draft.notes)
        except Invalid as error:
            reading.problems.append(f"{record.place}: {error.message}")
            if len(reading.problems) == MAX_PROBLEMS:
                break
    for code, count in sorted(noted.items()):
        reading.notes.append(Note(code, f"In {count:,} of {len(records):,} cases, {NOTES[code]}."))


def _records_of(sheets: Sequence[Sheet]) -> list[Record]:
    return [record for sheet in sheets for record in sheet.records]


def _example(column: str, records: Sequence[Record]) -> str:
    first = next((record.values[column] for record in records if column in record.values), "")
    return Truncator(as_text(first)[: EXAMPLE_CHARS + 1]).chars(EXAMPLE_CHARS)
