"""Chained actions that start work on a higher floor, which registers each kind."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, TypeVar

from django.db.models import QuerySet

from agents.models import ActionKind, Agent
from core.accounts.caller import Caller


class ChainedWork(ABC):
    """Its targets are rows with a unique `name`. The work that one starts is known by an id."""

    kind: ClassVar[ActionKind]

    @abstractmethod
    def targets_for(self, caller: Caller) -> QuerySet[Any]:
        """Those that the caller may chain an agent to."""

    @abstractmethod
    def start(self, caller: Caller, agent: Agent, target: str, event: dict[str, Any]) -> str:
        """Queues the work in the current transaction and returns its id, or raises an AppError."""


Kind = TypeVar("Kind", bound=type[ChainedWork])

CHAINED_WORK: dict[str, ChainedWork] = {}


def chained_work(kind: Kind) -> Kind:
    CHAINED_WORK[kind.kind] = kind()
    return kind
