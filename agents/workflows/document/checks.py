"""What a well-formed document can still get wrong."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from graphlib import CycleError
from typing import Any

from agents.workflows.document.graph import Graph
from agents.workflows.document.problems import Problem, below, hint
from agents.workflows.document.reading import Draft
from agents.workflows.expressions.conditions import references_in_condition
from agents.workflows.expressions.templates import references_in, stands_alone, texts_in
from agents.workflows.expressions.tree import Reference
from agents.workflows.kinds import Saving, step_kinds
from core.accounts.caller import Caller
from core.errors import AppError, Invalid
from core.parsing import key_path

STEP_VALUES = ("result", "status")
ITEM_VALUES = ("item", "index")


def graph_problems(draft: Draft) -> Iterator[Problem]:
    """Those that the document alone shows."""
    graph = draft.graph
    unmet = list(_unknown_needs(draft)) or list(_cycles(draft, graph))
    yield from unmet
    for id in draft.written:
        step, place = graph.steps[id], draft.places[id]
        earlier = graph.steps if unmet else graph.ancestors[id]
        once = _Reach(graph, earlier, has_item=False)
        each = _Reach(graph, earlier, has_item=step.for_each is not None)
        yield from once.problems_in(step.condition, f"{place}.if", references_in_condition)
        yield from once.problems_in(step.for_each, f"{place}.for_each", _references_in_list(step))
        yield from each.problems_in({**step.own, "input": step.input}, place, references_in)
    everything = _Reach(graph, graph.steps, has_item=False)
    yield from everything.problems_in(graph.output, "output", references_in)


def prepare_checks(draft: Draft, caller: Caller) -> None:
    """Call it before `kind_problems`, and before any lock is taken."""
    for id in draft.written:
        step = draft.steps[id]
        with suppress(AppError):  # the check says what is wrong
            step_kinds()[step.kind].prepare(step.keys, caller)


def kind_problems(
    draft: Draft, caller: Caller, name: str, organization_id: int | None
) -> Iterator[Problem]:
    """Each kind of step looks up what its steps name."""
    for id in draft.written:
        step = draft.steps[id]
        saving = Saving(caller, name, organization_id, step.input)
        try:
            step_kinds()[step.kind].check(step.keys, saving)
        except AppError as error:
            yield Problem(below(draft.places[id], error.field or step.kind), error.reason)


def _unknown_needs(draft: Draft) -> Iterator[Problem]:
    for id, step in draft.steps.items():
        if unknown := [need for need in step.needs if need not in draft.steps]:
            yield Problem(f"{draft.places[id]}.needs", _no_such_step(unknown[0], draft.steps))


def _cycles(draft: Draft, graph: Graph) -> Iterator[Problem]:
    try:
        _ = graph.order
    except CycleError as error:
        first, *others = reversed(error.args[1])
        chain = ", which needs ".join(f"“{id}”" for id in others)
        yield Problem(f"{draft.places[first]}.needs", f"This is a cycle: “{first}” needs {chain}.")


def _no_such_step(id: str, known: Collection[str]) -> str:
    advice = " Put several in square brackets." if "," in id else hint(id, known)
    return f"There is no step “{id}”.{advice}"


def _references_in_list(step: Any) -> Callable[[str], list[Reference]]:
    def find(text: str) -> list[Reference]:
        if isinstance(step.for_each, str) and not stands_alone(text):
            raise Invalid("Text around a {{ }} makes it text, and this must be a list.")
        return references_in(text)

    return find


class _Reach:
    """What the templates in one place may read."""

    def __init__(self, graph: Graph, earlier: Collection[str], *, has_item: bool) -> None:
        self.graph, self.earlier, self.has_item = graph, earlier, has_item

    def problems_in(
        self, value: Any, place: str, find: Callable[[str], list[Reference]]
    ) -> Iterator[Problem]:
        for keys, text in texts_in(value):
            try:
                for reference in find(text):
                    self._require(reference)
            except Invalid as error:
                yield Problem(below(place, key_path(keys)), error.reason)

    def _require(self, reference: Reference) -> None:
        match reference.keys:
            case ("run", *_):
                pass
            case (root, *_) if root in ITEM_VALUES:
                if not self.has_item:
                    raise Invalid(f"“{root}” is known only in the work of a step with “for_each”.")
            case ("steps", id, *_) if id not in self.graph.steps:
                raise Invalid(_no_such_step(str(id), self.graph.steps))
            case ("steps", id, *_) if id not in self.earlier:
                raise Invalid(f"This reads {reference}, but does not need “{id}” first.")
            case ("steps", _, value, *_) if value in STEP_VALUES:
                pass
            case ("steps", *rest):
                id = rest[0] if rest else "ID"
                raise Invalid(f"Read steps.{id}.result or steps.{id}.status, not {reference}.")
            case ("secret" | "secrets" | "env", *_):
                raise Invalid("No template can read a secret. An http step names the one it sends.")
            case ("True" | "False" | "None",):
                raise Invalid("Write true, false and null in lower case.")
            case (root, *_):
                raise Invalid(
                    f"“{root}” is not known. Start with run, steps or item, or put text in quotes."
                )
