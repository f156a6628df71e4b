"""How each agent is on a model, and what a move would mean for its callers."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, OuterRef, TextChoices

from agents.models import Agent, PushRecord
from agents.services.uses import agents_using
from core.accounts.caller import Caller
from core.errors import Invalid
from evals.models import Gate, Suite
from evals.successors.lineups import Lineup, lineup_column
from providers.models import LanguageModel, ModelKind

PAGE_SIZE = 50


class Effect(TextChoices):
    AT_ONCE = "at_once", "Callers get it at once, since nothing is published."
    PUBLISHED = "published", "The move is published, so callers get it at once."
    GATED = "gated", "The move runs its gate's suite, and callers wait until that has passed."
    OTHER_EDITS = "other_edits", "Its draft has other changes, so callers wait until you publish."
    DRAFT = "draft", "Only its draft changes. Callers are not on this model."


@dataclass(frozen=True, slots=True)
class Placement:
    agent: Any  # with the annotations of `placements_among`
    model: LanguageModel
    newest: Lineup
    published: Lineup | None

    @property
    def uses(self) -> list[str]:
        lineups = [each for each in (self.newest, self.published) if each]
        found = {
            "model": any(each.model_id == self.model.id for each in lineups),
            "fallback": any(self.model.id in each.fallback_ids for each in lineups),
        }
        return [use for use, applies in found.items() if applies]

    @property
    def roles(self) -> list[str]:
        found = {"judge": self.agent.is_judge, "summarizer": self.agent.is_summarizer}
        return [role for role, applies in found.items() if applies]

    @property
    def in_draft(self) -> bool:
        return self.newest.calls(self.model.id)

    @property
    def in_published(self) -> bool:
        return self.published is not None and self.published.calls(self.model.id)

    @property
    def revision_to_try(self) -> int | None:
        """None if the model is only a fallback, which no eval calls."""
        lineups = (self.newest, self.published)
        return next((one.number for one in lineups if one and one.model_id == self.model.id), None)

    def effect_of(self, successor: LanguageModel) -> Effect:
        if self.published is None:
            return Effect.AT_ONCE
        if not self.in_published:
            return Effect.DRAFT
        ids = self.model.id, successor.id
        if not self.newest.moved(*ids).is_same_as(self.published.moved(*ids)):
            return Effect.OTHER_EDITS
        return Effect.GATED if self.agent.is_gated else Effect.PUBLISHED

    def warnings_about(self, successor: LanguageModel) -> list[dict[str, str]]:
        is_other_kind = successor.provider.kind != self.model.provider.kind
        has_extra = self.newest.model_id == self.model.id and self.agent.config.extra
        warnings = {
            "unknown_price": not successor.has_price
            and f"{successor} has no known price, so anyone under a budget will be refused."
            " An admin can give it one, on its page.",
            "foreign_extra": is_other_kind
            and has_extra
            and "Its extra settings were written for another kind of provider.",
            "judge": self.agent.is_judge
            and "The scores that it gives may shift, and gates will want their suites run again.",
            "in_files": self.agent.is_pushed and "It is kept in files. Pull them after the move.",
        }
        return [{"code": code, "message": said} for code, said in warnings.items() if said]


def find_successor(caller: Caller, model: LanguageModel, name: str) -> LanguageModel:
    models = LanguageModel.objects.visible_to(caller).select_related("provider")
    successor = models.named(name, "successor")
    if successor == model:
        raise Invalid(f"Choose another model than {model}.", field="successor")
    if successor.kind != ModelKind.CHAT:
        raise Invalid(f"{successor} is not a chat model.", field="successor")
    if not successor.enabled:
        raise Invalid(f"{successor} is switched off. An admin can switch it on.", field="successor")
    return successor


def movable(caller: Caller, model: LanguageModel, keep: Collection[str] = ()) -> Any:
    """A mistyped name in `keep` is refused, since the agent that was meant would move."""
    agents = agents_using(model).editable_by(caller)
    if unknown := set(keep) - set(agents.filter(name__in=keep).values_list("name", flat=True)):
        raise Invalid(f"No agent of yours on {model} is called “{min(unknown)}”.", field="keep")
    return agents.exclude(name__in=keep)


def page_of(agents: Any, after: str) -> Any:
    ids = agents.filter(name__gt=after).values_list("id", flat=True)[:PAGE_SIZE]
    return Agent.objects.filter(id__in=list(ids))


def placements_among(agents: Any, model: LanguageModel) -> list[Placement]:
    rows = agents.select_related("config").annotate(
        newest_lineup=lineup_column(),
        published_lineup=lineup_column(number=OuterRef("published")),
        is_gated=Exists(Gate.objects.filter(agent=OuterRef("id"))),
        is_judge=Exists(Suite.objects.filter(judge=OuterRef("id"))),
        is_summarizer=Exists(Agent.objects.filter(summarizer=OuterRef("id"))),
        is_pushed=Exists(PushRecord.objects.filter(agent=OuterRef("id"))),
    )
    return [
        Placement(
            row,
            model,
            Lineup.parse(row.newest_lineup),
            row.published_lineup and Lineup.parse(row.published_lineup),
        )
        for row in rows
    ]
