"""What each column means, going by its name unless a person says otherwise."""

import re
from collections.abc import Mapping, Sequence

from django.db.models import TextChoices

from core.errors import Invalid
from evals.suites.files.records import Record


class Role(TextChoices):
    INPUT = "input", "Input"
    ANSWER = "answer", "Reference answer"
    TOOLS = "tools", "Expected tools"
    AGENTS = "agents", "Expected agents"
    SOURCES = "sources", "Expected sources"
    FORBIDDEN_TOOLS = "forbidden_tools", "Forbidden tools"
    EXACT = "exact", "Exact text"
    CONTAINS = "contains", "Must contain"
    REGEX = "regex", "Regular expression"
    JSON_SCHEMA = "json_schema", "JSON Schema"
    ASSERTION = "assertion", "promptfoo assertion"
    NAME = "name", "Name of the case"
    METADATA = "metadata", "Keep as metadata"
    IGNORE = "ignore", "Leave out"


MAY_BE_SHARED = (Role.INPUT, Role.ASSERTION, Role.METADATA, Role.IGNORE)

# The likeliest first, without case, spaces or punctuation.
USUAL_NAMES = {
    Role.INPUT: "input inputs question questions messages turns conversation conversations query"
    " userinput userquery userquestion usermessage userprompt prompt instruction problem inputtext"
    " message q",
    Role.ANSWER: "expected expectedanswer expectedoutput expectedresponse expectedresult reference"
    " referenceanswer referenceoutput groundtruth ideal idealanswer correctanswer bestanswer"
    " goldanswer gold answer answers target output outputs completion response solution",
    Role.TOOLS: "expectedtools expectedtool expectedtoolcalls tools tool",
    Role.AGENTS: "expectedagents expectedagent expectedsubagents agents subagents",
    Role.SOURCES: "expectedsources expectedsource sources",
    Role.FORBIDDEN_TOOLS: "forbiddentools forbiddentool expectedforbiddentools forbidden",
    Role.EXACT: "exact exacttext expectedexact",
    Role.CONTAINS: "contains mustcontain expectedcontains",
    Role.REGEX: "regex regexp expectedregex",
    Role.JSON_SCHEMA: "jsonschema expectedjsonschema",
    Role.NAME: "name casename testname",
}

_ASSERTION = re.compile(r"__expected\d*", re.IGNORECASE)


def plain_name(column: str) -> str:
    return re.sub(r"[\W_]", "", column).lower()


def roles_of(
    columns: Sequence[str], records: Sequence[Record], chosen: Mapping[str, str]
) -> dict[str, Role]:
    """A role that was `chosen` for one column is guessed for no other, unless it may be shared."""
    for column, role in chosen.items():
        if column not in columns:
            raise Invalid(f"The file has no column “{column}”.", field="columns")
        if role not in Role.values:
            raise Invalid(f"“{role}” is none of {', '.join(Role.values)}.", field="columns")
    is_promptfoo = any(map(_ASSERTION.fullmatch, columns))
    guessed = _in_promptfoo(columns) if is_promptfoo else _by_name(columns, records)
    taken = set(chosen.values()) - {Role.ASSERTION} - ({Role.INPUT} if is_promptfoo else set())
    free = {column: role for column, role in guessed.items() if role not in taken}
    return {c: Role(chosen.get(c) or free.get(c, Role.METADATA)) for c in columns}


def passed_over(roles: Mapping[str, Role]) -> dict[str, Role]:
    """The columns that are kept as metadata, although their names suggest a role."""
    usual = {name: role for role, names in USUAL_NAMES.items() for name in names.split()}
    kept = (column for column, role in roles.items() if role == Role.METADATA)
    return {column: usual[plain_name(column)] for column in kept if plain_name(column) in usual}


def _in_promptfoo(columns: Sequence[str]) -> dict[str, Role]:
    roles = {column: Role.INPUT for column in columns if not column.startswith("__")}
    roles |= {column: Role.ASSERTION for column in columns if _ASSERTION.fullmatch(column)}
    return roles | {column: Role.NAME for column in columns if column.lower() == "__description"}


def _by_name(columns: Sequence[str], records: Sequence[Record]) -> dict[str, Role]:
    """Columns share a role only if no row fills two of them, as when sheets or lines differ."""
    roles: dict[str, Role] = {}
    names = {column: plain_name(column) for column in columns}
    for role, usual in USUAL_NAMES.items():
        served: set[int] = set()
        for column in (c for name in usual.split() for c in columns if names[c] == name):
            filled = {at for at, record in enumerate(records) if column in record.values}
            if served.isdisjoint(filled) and not _describes_tools(column, records):
                roles[column] = role
                served |= filled
    if {"instruction", "input"} <= set(names.values()):  # Alpaca: a task, and what it is done to
        roles |= {c: Role.INPUT for c in columns if names[c] in ("instruction", "input")}
    return roles


def _describes_tools(column: str, records: Sequence[Record]) -> bool:
    """Beside chat `messages`, `tools` defines those on offer, and expects none of them."""
    match next((record.values[column] for record in records if column in record.values), None):
        case [{"function": _} | {"parameters": _} | {"input_schema": _}, *_]:
            return column == "tools"
    return False
