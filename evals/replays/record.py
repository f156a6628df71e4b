"""The calls that a real run made, which answer the same calls of its replay."""

import json
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Any

from agents.runs.skills.tags import tagged
from agents.runs.skills.tool import READ_SKILL
from agents.runs.steps import CallStatus, Evidence, Step, ToolStep
from agents.spec import SkillSpec
from core.errors import AppError, Invalid
from providers.tools.invoke import parse_arguments
from providers.tools.tool import Output

Key = tuple[str, str, str]


class Diverged(AppError):
    code = "diverged"


class Record:
    """Each result is given once. A call that was made twice gets its two results in order."""

    def __init__(
        self, steps: Sequence[Step], skills: Sequence[SkillSpec], renamed: Mapping[str, str]
    ) -> None:
        """`skills` are the replayed revision's, and `renamed` gives its name for each server."""
        self.diverged_at: int | None = None
        self._skills = {_canonical({"name": skill.name}): skill for skill in skills}
        self._answers: dict[int, Output] = {}
        self._unused: dict[Key, deque[ToolStep]] = defaultdict(deque)
        for step in steps:
            if isinstance(step, ToolStep) and step.has_result:
                self._unused[_key(step, renamed.get(step.server, step.server))].append(step)

    @property
    def left_out(self) -> list[int]:
        return sorted(step.number for steps in self._unused.values() for step in steps)

    def admit(self, calls: Sequence[ToolStep]) -> None:
        """Pairs a round's calls with their results, or raises Diverged at the first with none."""
        for call in calls:
            if (answer := self._take(call)) is None:
                self.diverged_at = call.number
                raise Diverged(f"It called {call.call.name} in a way that was not recorded.")
            self._answers[call.number] = answer

    def answer(self, step: int) -> Output:
        return self._answers[step]

    def _take(self, call: ToolStep) -> Output | None:
        server, tool, arguments = key = _key(call, call.server)
        if not self._unused[key]:
            return None
        recorded = self._unused[key].popleft()
        is_error = recorded.status == CallStatus.FAILED
        if (server, tool) == ("", READ_SKILL):  # a skill is part of the revision
            if skill := self._skills.get(arguments):
                return Output(tagged(skill.name, skill.content))
            if not is_error:
                return None
        return Evidence(
            recorded.result,
            is_error,
            sources=recorded.sources,
            was_made=recorded.was_made,
            passages=recorded.passages,
        )


def _key(step: ToolStep, server: str) -> Key:
    """A call to a tool that was not on offer matches only another such."""
    try:
        arguments = _canonical(parse_arguments(step.call.arguments))
    except (Invalid, RecursionError):
        arguments = step.call.arguments.strip()
    return (server, step.tool, arguments) if step.tool else (step.call.name, "", arguments)


def _canonical(arguments: Any) -> str:
    """The same for any spacing or order of keys, and for 2 and 2.0."""
    return json.dumps(json.loads(json.dumps(arguments), parse_float=_number), sort_keys=True)


def _number(literal: str) -> float:
    number = float(literal)
    return int(number) if number.is_integer() else number
