"""Gives people their grants on a source, and takes them away."""

from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    WithJsonSchema,
)

from core.accounts.caller import Caller
from core.accounts.models import User
from core.errors import Invalid, NotFound
from core.parsing import parse_as
from core.writes import configuring, save_valid
from knowledge.catalog.definition.fields import nfc
from knowledge.catalog.models import Grant, Source
from knowledge.catalog.scope import ALL

MAX_VALUES = 1000
_READ_ONLY = ("id", "user", "created_at")
_ALL_SCHEMA = {"const": ALL}
_NAMES_SCHEMA = {"anyOf": [_ALL_SCHEMA, {"type": "array", "items": {"type": "string"}}]}
_PARTITIONS_SCHEMA = {
    "anyOf": [_ALL_SCHEMA, {"type": "object", "additionalProperties": _NAMES_SCHEMA}]
}


def _names(given: Any) -> Any:
    if given == ALL:
        return ALL
    if not isinstance(given, list) or not all(isinstance(name, str) for name in given):
        raise ValueError('Give a list of strings, or "*" for all')
    if ALL in given:
        raise ValueError('For all, write "*" in place of the list')
    if len(given) > MAX_VALUES:
        raise ValueError(f"A list may hold {MAX_VALUES:,} values")
    return list(dict.fromkeys(map(nfc, given)))


def _partitions(given: Any) -> Any:
    if given == ALL:
        return ALL
    if not isinstance(given, dict):
        raise ValueError('Give the values of each partition, or "*" for all')
    return {name: _names(values) for name, values in given.items()}


CatalogNames = Annotated[Any, AfterValidator(_names), WithJsonSchema(_NAMES_SCHEMA)]
Budget = Annotated[int, Field(ge=0, lt=2**31, strict=True)]


class SourceGrantTerms(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    capabilities: CatalogNames = []
    partitions: Annotated[Any, AfterValidator(_partitions), WithJsonSchema(_PARTITIONS_SCHEMA)] = {}
    max_queries: Budget | None = None
    max_rows: Budget | None = None
    expires_at: AwareDatetime | None = None


def put_grant(caller: Caller, source: Source, username: str, document: Any) -> tuple[Grant, bool]:
    """Replaces all of the person's grant. Says whether it is new."""
    with configuring(caller):
        source.require_editor(caller)
        if isinstance(document, dict):
            document = {key: value for key, value in document.items() if key not in _READ_ONLY}
        terms = parse_as(SourceGrantTerms, document)
        _require_known("capabilities", terms.capabilities, source.catalog.capabilities)
        _require_known("partitions", terms.partitions, source.catalog.partitions)
        if not (user := User.objects.filter(username=username).first()):
            raise NotFound(f"There is no person “{username}”.", field="username")
        grant = source.grants.filter(user=user).first() or Grant(source=source, user=user)
        is_new = grant.pk is None
        for key, value in terms:
            setattr(grant, key, value)
        save_valid(grant)
    return grant, is_new


def grant_of(caller: Caller, source: Source, username: str) -> Grant:
    source.require_editor(caller)
    if grant := source.grants.filter(user__username=username).select_related("user").first():
        return grant
    raise NotFound(f"“{username}” has no grant on {source}.")


def revoke_grant(caller: Caller, source: Source, username: str) -> None:
    with configuring(caller):
        grant_of(caller, source, username).delete()


def _require_known(key: str, given: Any, known: frozenset[str]) -> None:
    if given != ALL and (unknown := set(given) - known):
        choices = ", ".join(sorted(known)) or "none"
        raise Invalid(f"The catalog has no “{min(unknown)}”. It has: {choices}.", field=key)
