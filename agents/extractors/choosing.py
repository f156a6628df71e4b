"""Which agent may be shown a document."""

from django.db.models import Exists, OuterRef, Q

from agents.models import Agent, Revision
from core.accounts.caller import Caller
from core.errors import AppError, Forbidden
from knowledge.models import reach_of


class NoExtractor(AppError):
    """There is none, or it may not be used. The message names no agent, which may be private."""

    code = "extractor_not_allowed"


def extractor_for(caller: Caller, origin: str, doctype: str, scope: str) -> Agent:
    if scope not in reach_of(caller):
        raise Forbidden(f"Its folder is closed to {caller.username}.", code="folder_closed")
    pair = f"origin “{origin}” and doctype “{doctype}”"
    agent = _serving(origin, doctype)
    if agent is None:
        message = f"No agent extracts {pair}. Add or publish one, and retry."
        raise NoExtractor(message, code="no_extractor")
    if not Agent.objects.visible_to(caller).filter(id=agent.id).exists():
        raise NoExtractor(f"The extractor for {pair} is not shared with {caller.username}.")
    if scope not in reach_of(agent.owner.caller):
        raise NoExtractor(f"This folder is closed to the owner of the extractor for {pair}.")
    return agent


def _serving(origin: str, doctype: str) -> Agent | None:
    """It is the served revision that counts: a draft may have moved on to another pair."""
    holds_pair = Q(extracts_origin=origin, extracts_doctype=doctype)
    published = Revision.objects.filter(
        agent=OuterRef("id"),
        number=OuterRef("published"),
        spec__contains={"extracts": {"origin": origin, "doctype": doctype}},
    )
    agents = Agent.objects.filter(
        (holds_pair & Q(published=None)) | Exists(published), archived_at=None
    )
    return agents.filter(holds_pair).first() or agents.order_by("id").first()
