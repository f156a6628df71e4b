"""How what keeps vectors of its own in a space takes part in a change of model."""

from collections.abc import Callable
from dataclasses import dataclass

from core.jobs import RunningJob
from knowledge.search.models import Space
from providers.budget import RunBudget


@dataclass(frozen=True, slots=True)
class Sharer:
    has_vectors: Callable[[], bool]
    # Embeds what it lacks in that space, and says whether there was any.
    fill: Callable[[RunningJob, Space, RunBudget], bool]


SHARERS: list[Sharer] = []


def share_spaces(sharer: Sharer) -> None:
    SHARERS.append(sharer)
