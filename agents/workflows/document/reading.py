"""Reads as much of a document as makes sense, so that all of its faults can be shown at once."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from agents.workflows.document.graph import COMMON_KEYS, Graph, Step
from agents.workflows.document.problems import Problem, problems_of, unknown_keys
from agents.workflows.document.shape import (
    IGNORED_KEYS,
    MAX_DOCUMENT_BYTES,
    MAX_STEPS,
    Heading,
    WorkflowDocument,
    WorkflowStep,
)
from agents.workflows.expressions.templates import has_placeholder
from agents.workflows.kinds import step_kinds
from core.errors import Invalid, TooLarge
from core.written import Written

_ID = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_ID_RULE = "Use up to 64 letters, digits, hyphens and underscores, starting with a letter."
_UNQUOTED_TEMPLATE = re.compile(r"[:,\[-]\s*\{\{|^[^\"']*\{[^\"']*\{\{")


@dataclass
class Draft:
    heading: Heading = field(default_factory=Heading)
    output: Any = None
    # These three are by id. A step that is at fault has only what could be read of it.
    steps: dict[str, Step] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)
    written: dict[str, dict[str, Any]] = field(default_factory=dict)  # only the well-formed
    problems: list[Problem] = field(default_factory=list)

    @property
    def graph(self) -> Graph:
        return Graph(self.steps, self.output)

    @property
    def definition(self) -> dict[str, Any]:
        output = {} if self.output is None else {"output": self.output}
        return {"steps": list(self.written.values()), **output}


def read_draft(source: Written | Any) -> Draft:
    """Takes the text, or what it was parsed into. Raises only TooLarge."""
    try:
        value = source.parse() if isinstance(source, Written) else source
    except Invalid as error:
        return Draft(problems=[_unreadable(error, source)])
    if not isinstance(value, dict):
        return Draft(problems=[Problem("", "A workflow is an object that has the key “steps”.")])
    if len(json.dumps(value, ensure_ascii=False).encode()) > MAX_DOCUMENT_BYTES:
        raise TooLarge(f"A workflow may be at most {MAX_DOCUMENT_BYTES >> 10} KiB, as JSON.")
    draft = Draft(output=value.get("output"))
    draft.problems += unknown_keys(value, [*WorkflowDocument.model_fields, *IGNORED_KEYS])
    try:
        draft.heading = Heading.model_validate(_filled_in(value))
    except ValidationError as error:
        draft.problems += problems_of(error)
    steps = value.get("steps")
    if isinstance(steps, list) and 1 <= len(steps) <= MAX_STEPS:
        for index, step in enumerate(steps):
            _read_step(draft, step, f"steps[{index}]")
    else:
        draft.problems.append(Problem("steps", f"Give a list of 1 to {MAX_STEPS} steps."))
    return draft


def _read_step(draft: Draft, value: Any, place: str) -> None:
    if not isinstance(value, dict):
        draft.problems.append(Problem(place, "A step must be an object of keys and values."))
        return
    id, needs = value.get("id"), value.get("needs") or []
    needs = [needs] if isinstance(needs, str) else needs
    kinds = [key for key in value if key in step_kinds()]
    problems = _common_problems(value | {"needs": needs}, place) + _own_problems(
        value, kinds, place
    )
    if not isinstance(id, str):
        draft.problems += problems
        return
    if not _ID.fullmatch(id):
        problems.append(Problem(f"{place}.id", _ID_RULE))
    if id in draft.steps:
        problems.append(Problem(f"{place}.id", f"Another step also has the id “{id}”."))
    elif problems:
        named = tuple(n for n in needs if isinstance(n, str)) if isinstance(needs, list) else ()
        draft.steps[id] = Step(id, kind=kinds[0] if kinds else "", own=value, needs=named)
    else:
        draft.written[id] = {"id": id, kinds[0]: value[kinds[0]]} | value
        draft.steps[id] = Step.of(value | {"needs": needs}, kinds[0])
    draft.places.setdefault(id, place)
    draft.problems += problems


def _common_problems(step: dict[str, Any], place: str) -> list[Problem]:
    problems: list[Problem] = []
    try:
        WorkflowStep.model_validate(_filled_in(step))
    except ValidationError as error:
        problems += problems_of(error, place)
    if not isinstance(step.get("if"), str | bool | None):
        problems.append(Problem(f"{place}.if", "Write a condition, such as run.count > 3."))
    items = step.get("for_each")
    if not (isinstance(items, list | None) or (isinstance(items, str) and has_placeholder(items))):
        advice = 'Give a list, or a template such as "{{run.items}}".'
        problems.append(Problem(f"{place}.for_each", advice))
    if items is None and step.get("concurrency") is not None:
        problems.append(Problem(f"{place}.concurrency", "This goes with “for_each”."))
    return problems


def _own_problems(step: dict[str, Any], kinds: list[str], place: str) -> list[Problem]:
    possible = [step_kinds()[name] for name in kinds] or step_kinds().values()
    own_keys = [f.alias or key for kind in possible for key, f in kind.keys.model_fields.items()]
    problems = unknown_keys(step, [*COMMON_KEYS, *own_keys], place)
    if len(kinds) > 1:
        both = f"A step does one thing, but this has both “{kinds[0]}” and “{kinds[1]}”."
        return [*problems, Problem(f"{place}.{kinds[1]}", both)]
    if not kinds:
        names = ", ".join(sorted(step_kinds()))
        return [*problems, Problem(place, f"Say what this step does, with one of: {names}.")]
    try:
        step_kinds()[kinds[0]].keys.model_validate({k: step[k] for k in own_keys if k in step})
    except ValidationError as error:
        problems += problems_of(error, place)
    return problems


def _filled_in(keys: dict[str, Any]) -> dict[str, Any]:
    """In YAML, a key with nothing after it is null."""
    return {key: value for key, value in keys.items() if value is not None}


def _unreadable(error: Invalid, source: Written) -> Problem:
    message = error.reason.replace("The body", "The document", 1)
    if not (found := re.search(r" \(line (\d+)\)(?=\.?$)", message)):
        return Problem(error.field or "", message)
    line, message = int(found[1]), message.replace(found[0], "")
    text = b"".join(source.source.splitlines()[line - 1 : line]).decode(errors="replace")
    if _UNQUOTED_TEMPLATE.search(text[:1000]):
        message += " Put quotation marks around a value that holds {{."
    return Problem(error.field or "", message, line)
