"""Stored runs, with their sub-agents' runs and their approvals, told in the frames of live ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from uuid import UUID

from agents.chat.browser import frames
from agents.chat.browser.approvals import Card, cards_of
from agents.chat.browser.frames import Frame, frames_of
from agents.runs.actions.api import FiredActionSerializer
from agents.runs.models import Approval, Run, RunStatus
from agents.runs.retrieval.reading import Cited
from agents.runs.steps import ModelStep, ToolStep
from agents.runs.store import PARAGRAPH
from core.accounts.caller import Caller
from providers.calls import Note, ReasoningDelta, TextDelta
from providers.messages import Reasoning


class StoredTrees:
    """Reads what lies under some runs, in the same few queries however many they are."""

    def __init__(self, caller: Caller, roots: Sequence[Run]) -> None:
        calling = [run.id for run in roots if any(isinstance(s, ToolStep) for s in run.steps)]
        below = Run.objects.filter(root__in=calling).defer("context_json", "checkpoint")
        self._children = {
            (run.parent_id, run.parent_step): run for run in below.prefetch_related("stored_steps")
        }
        self._cards: dict[UUID, list[Card]] = defaultdict(list)
        asked = Approval.objects.filter(run__in=calling, is_for_action=False)
        for card in cards_of(caller, asked.reverse()):
            self._cards[card.root].append(card)

    def frames_of(self, run: Run, documents: Sequence[Cited]) -> list[Frame]:
        """Of a running run, only what came before it last went on. The rest is watched."""
        notes = [frame for note in run.notes for frame in frames_of(Note(**note))]
        if run.status == RunStatus.RUNNING:
            decided = [card.decided_at for card in self._cards[run.id] if card.decided_at]
            return [*self._work(run, max(decided)), *notes] if decided else []
        told = [*self._work(run, None), *notes]
        if run.has_output:
            told.append(frames.output(run.text))
        if action := getattr(run, "action", None):
            told.append({"type": "action", **FiredActionSerializer(action).data})
        tree = [run, *(each for each in self._children.values() if each.root_id == run.id)]
        return [*told, *frames.citation_frames(tree, documents), _ending(run)]

    def _work(self, run: Run, until: datetime | None) -> Iterator[Frame]:
        said, cards = "", list(self._cards[run.id])
        for step in run.steps:
            if isinstance(step, ToolStep):
                yield from frames_of(step)
                yield from self._child(run, step, until)
                continue
            if until and step.started_at > until:
                break
            while cards and cards[0].root_step < step.number:
                yield frames.approval(cards.pop(0))
            yield from _thoughts(step)
            if text := step.said:
                yield from frames_of(delta := TextDelta(PARAGRAPH + text if said else text))
                said += delta.text
        yield from map(frames.approval, cards)
        if not until and (cut_short := run.text.removeprefix(said)):
            yield from frames_of(TextDelta(cut_short))

    def _child(self, run: Run, step: ToolStep, until: datetime | None) -> Iterator[Frame]:
        child = self._children.get((run.id, step.number))
        if child is None or (until and child.started_at > until):
            return
        if until and not (child.finished_at and child.finished_at <= until):
            told = list(self._work(child, until))
        else:
            output = [frames.output(child.text)] if child.has_output else []
            told = [*self._work(child, None), *output, _ending(child)]
        yield from frames.of_child(step.number, child.id, child.agent_name, told)


def _thoughts(step: ModelStep) -> Iterator[Frame]:
    for part in step.message.parts:
        if isinstance(part, Reasoning) and part.text:
            yield from frames_of(ReasoningDelta(part.text))


def _ending(run: Run) -> Frame:
    problem = run.error and {"code": run.error["code"], "message": run.error["message"]}
    return frames.ended(run.status, run.text, problem)
