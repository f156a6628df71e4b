"""What statements are given, and what they give back."""

from dataclasses import dataclass, field
from typing import Any, Self

import psycopg

from core.errors import AppError, Conflict

_DIAGNOSTICS = {
    "detail": "message_detail",
    "hint": "message_hint",
    "position": "statement_position",
    "context": "context",
    "internal_query": "internal_query",
    "internal_position": "internal_position",
    "schema": "schema_name",
    "table": "table_name",
    "column": "column_name",
    "datatype": "datatype_name",
    "constraint": "constraint_name",
}
MAX_DIAGNOSTIC_LENGTH = 2000


@dataclass(frozen=True)
class Identity:
    """What `current_agent()`, `current_username()` and `current_conversation()` give SQL."""

    agent: str | None = None
    user: str | None = None
    conversation: str | None = None


NOBODY = Identity()


@dataclass(frozen=True)
class Result:
    """One statement's. Cells are as `values.py` maps them; `values.as_json` writes them."""

    command: str  # PostgreSQL's tag, such as "INSERT 0 2"
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    more: bool = False  # rows were left out, at the limit on rows or on bytes


class StateOff(Conflict):
    """The message says what to grant."""

    code = "state_off"


class SqlError(AppError):
    status = 400
    code = "sql_error"

    def __init__(self, sqlstate: str, message: str, **fields: str) -> None:
        super().__init__(message)
        self.sqlstate = sqlstate
        self.fields = fields

    @classmethod
    def of(cls, error: psycopg.Error) -> Self:
        told = {name: getattr(error.diag, source) for name, source in _DIAGNOSTICS.items()}
        fields = {name: text[:MAX_DIAGNOSTIC_LENGTH] for name, text in told.items() if text}
        # The driver's own words would name the server's address.
        message = error.diag.message_primary or "The state database could not be reached."
        return cls(error.sqlstate or "08006", message[:MAX_DIAGNOSTIC_LENGTH], **fields)

    @property
    def is_connection_lost(self) -> bool:
        """Not all of class 08: a statement with a stray `$1` gets 08P01."""
        return self.sqlstate.startswith(("08006", "57P"))

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "sqlstate": self.sqlstate, **self.fields}


@dataclass(frozen=True)
class View:
    name: str
    comment: str | None
    result: Result | SqlError


@dataclass(frozen=True)
class Views:
    shown: list[View]
    more: bool


@dataclass(frozen=True)
class Availability:
    is_on: bool
    reason: str = ""  # what is wrong
    remedy: str = ""  # the SQL that mends it
