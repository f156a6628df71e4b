"""All that a scorer is shown of one trial."""

from collections.abc import Collection
from dataclasses import dataclass

from evals.shapes import Verdict


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str = ""
    tools: Collection[tuple[str, str]] = ()  # server and name, over the whole tree
    agents: Collection[str] = ()
    sources: Collection[tuple[str, str]] = ()  # folder and name of what the models were shown
    judged: Verdict | None = None  # None if the run has no judge
    failure: str = ""  # why the agent gave no answer
