"""A graph as `graph.js` draws it."""

from collections.abc import Iterator
from typing import TypedDict

from django.utils.text import Truncator

from agents.workflows.document.graph import Graph, Step
from agents.workflows.expressions.templates import as_text, texts_in


class WorkflowNode(TypedDict):
    id: str
    kind: str
    label: str
    needs: list[str]
    marks: list[str]


def nodes_of(graph: Graph) -> list[WorkflowNode]:
    return [
        WorkflowNode(
            id=step.id,
            kind=step.kind,
            label=Truncator(_subject_of(step)).chars(120),
            needs=[need for need in step.needs if need in graph.steps],
            marks=list(_marks_of(step)),
        )
        for step in graph.steps.values()
    ]


def _subject_of(step: Step) -> str:
    subject = step.own.get(step.kind)
    if isinstance(subject, dict):
        subject = " ".join(text for _, text in texts_in(subject))
    return as_text(subject) if subject else ""


def _marks_of(step: Step) -> Iterator[str]:
    if step.condition is not None:
        yield "if"
    if step.for_each is not None:
        yield "each"
