"""Turns a person's grant into their scope."""

from dataclasses import replace

from core.accounts.caller import Caller
from core.errors import Forbidden, NotFound
from knowledge.catalog.models import Grant, Source
from knowledge.catalog.scope import ALL, Budgets, Scope


def source_named(caller: Caller, name: str) -> Source:
    if not (source := Source.objects.visible_to(caller).filter(name=name).first()):
        raise NotFound("There is no such source.")
    return source


def scope_for(caller: Caller, source: Source | str) -> Scope:
    """Raises NotFound for a source that they cannot see, and Forbidden if they only edit it."""
    if isinstance(source, str):
        source = source_named(caller, source)
    whole = Scope.whole(source.spec, caller)
    if caller.is_admin:
        return whole
    grant = Grant.objects.in_force().filter(source=source, user_id=caller.user_id).first()
    if grant is None:
        source_named(caller, source.name)
        raise Forbidden(
            f"You have no grant on {source}."
            " An editor of the source can add one, under Grants on its page.",
            code="no_grant",
        )
    return under_grant(whole, grant)


def under_grant(whole: Scope, grant: Grant) -> Scope:
    return replace(whole, grant_id=grant.pk).narrowed(
        capabilities=grant.capabilities,
        partitions={
            name: ALL if grant.partitions == ALL else grant.partitions.get(name, [])
            for name in whole.partitions
        },
        budgets=Budgets(grant.max_queries, grant.max_rows),
        expiry=grant.expires_at,
    )


def widest_scope(caller: Caller, source: Source) -> Scope | None:
    """The most that they could come to read: a source's editors may grant themselves all of it."""
    if Source.objects.editable_by(caller).filter(pk=source.pk).exists():
        return Scope.whole(source.spec, caller)
    try:
        return scope_for(caller, source)
    except NotFound:
        return None
