"""How a higher floor has a person approve something that no agent's run asked for."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from uuid import UUID

from agents.runs.models import Approval
from core.accounts.caller import Caller


@dataclass(frozen=True, slots=True)
class OriginKind:
    name: str  # an approval's `origin_kind`
    on_settled: Callable[[Approval], None]  # in the transaction that settles it
    pages: Callable[[Caller, Collection[UUID]], Mapping[UUID, str]]  # those the caller may open


ORIGINS: dict[str, OriginKind] = {}


def register_origin(kind: OriginKind) -> None:
    ORIGINS[kind.name] = kind
