"""Resolves a run's scope: what its caller, its agent's owner and every block of its token allow."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from django.utils import timezone

from agents.models import Agent
from agents.runs.catalog.holding import NO_SCOPE
from agents.spec import CatalogSpec
from core.errors import AppError, Forbidden, NotFound
from knowledge.catalog import tokens
from knowledge.catalog.access import scope_for, widest_scope
from knowledge.catalog.models import Source
from knowledge.catalog.scope import Budgets, Scope, Use
from knowledge.catalog.terms import Terms
from providers.calls import Note
from providers.tools.tool import Mode

if TYPE_CHECKING:
    from agents.runs.opening import Turn

OWNER_SEES_LESS = Note(
    "scope_narrowed",
    "The scope was cut to what the agent's owner may read of the catalog.",
)


def open_scope(turn: "Turn", bound: CatalogSpec) -> tuple[Scope | None, list[Note]]:
    """Adds the binding to the token that the run was handed or waited with, or else mints one."""
    held = turn.holding.tokens
    try:
        granted, owned = _rights(turn, bound)
        terms, former = binding_terms(bound), held.get(bound.source_id)
        # With the owner's limits, so that a sub-agent of another owner keeps to them.
        own = Terms.of(terms.narrow(replace(owned, budgets=Budgets())))
        if former != NO_SCOPE:
            token = tokens.attenuate(former, own) if former else tokens.mint(granted, own)
            held[bound.source_id] = token
        scope = _within(turn, granted, owned)
    except AppError as error:
        held[bound.source_id] = NO_SCOPE
        return None, [Note(error.code, f"The source {bound.source} was left out. {error.message}")]
    is_cut = own.narrow(granted).visible_reach() != terms.narrow(granted).visible_reach()
    return scope, [*[OWNER_SEES_LESS] * is_cut, *_emptiness(scope)]


def scope_now(turn: "Turn", bound: CatalogSpec) -> Scope:
    """Grants are read afresh, so one that is revoked or narrowed governs the next call."""
    return _within(turn, *_rights(turn, bound))


def binding_terms(bound: CatalogSpec) -> Terms:
    expiry = timezone.now() + timedelta(minutes=bound.minutes) if bound.minutes else None
    budgets = Budgets(bound.budgets.queries, bound.budgets.rows)
    return Terms(bound.capabilities, bound.partitions, budgets, expiry)


def _rights(turn: "Turn", bound: CatalogSpec) -> tuple[Scope, Scope]:
    """The caller's and the owner's. An owner reads the agent's runs, so both must allow a row."""
    try:
        source = Source.objects.get(pk=bound.source_id)
        granted = scope_for(turn.caller, source)
    except (Source.DoesNotExist, NotFound, Forbidden) as error:
        if any(turn.holding.tokens_for(bound.source_id)):
            raise tokens.revoked() from error
        raise Forbidden(
            "The caller has no grant on it. An editor of the source can add one.", code="no_grant"
        ) from error
    owner = Agent.objects.select_related("owner").get(pk=turn.agent.id).owner
    if not (owned := widest_scope(owner.caller, source)):
        raise Forbidden(
            "The agent's owner has no grant on it. An editor of the source can add one.",
            code="no_grant",
        )
    return granted, owned


def _within(turn: "Turn", granted: Scope, owned: Scope) -> Scope:
    blocks, ledger = _blocks(turn, granted), turn.holding.ledger
    scope = granted.narrowed(**owned.reach())
    for block in blocks:
        scope = block.terms.narrow(scope)
    accounts = {f"grant {granted.source.id}": granted.budgets}
    accounts |= {block.id: block.terms.budgets for block in blocks}
    use = Use(
        via="agent" if turn.mode is Mode.LIVE else turn.mode.value,
        agent=turn.agent.name,
        run_id=turn.run_id,
        is_rehearsal=turn.mode is not Mode.LIVE,
        is_budgeted=True,
        spend=partial(ledger.spend, accounts),
    )
    return replace(scope, budgets=ledger.left(accounts), use=use)


def _blocks(turn: "Turn", granted: Scope) -> list[tokens.Block]:
    held = [*turn.holding.tokens_for(granted.source.id)]
    if NO_SCOPE in held:
        raise Forbidden("The run, or the one that asked it, has no scope.", code="no_grant")
    return [block for token in held for block in tokens.blocks_of(token, granted)]


def _emptiness(scope: Scope) -> Iterator[Note]:
    if not scope.datasets():
        yield Note("scope_empty", "The scope allows no dataset of the catalog.")
    for name, values in scope.visible_reach()["partitions"].items():
        if not values:
            yield Note("scope_empty", f"The scope allows no {name}, so some datasets are empty.")
