"""API tokens."""

import secrets
from collections.abc import Collection
from typing import Any

from core.accounts.caller import Caller
from core.accounts.hooks import TOKEN_CAPS, all_agents
from core.accounts.models import Role, Token
from core.accounts.models.credentials import digest_of
from core.errors import Conflict, Forbidden, Invalid
from core.writes import configuring, save_valid

MAX_TOKEN_AGENTS = 100


def issue_token(caller: Caller, token: Token, agents: Collection[str] | None = None) -> str:
    """Saves a new token, by default the caller's own. Its text is returned this once."""
    token.user_id = token.user_id or caller.user_id
    _require_holder(caller, token)
    _keep_within(caller, token)
    if token.has_expired:
        raise Invalid("Choose a time in the future.", field="expires_at")
    if token.metrics_only and (agents is not None or token.user.role != Role.ADMIN):
        raise Invalid("This is for an admin's token that names no agents.", field="metrics_only")
    text = f"ac_{secrets.token_urlsafe(32)}"
    token.digest, token.prefix = digest_of(text), text[:8]
    with configuring(caller):
        if agents is not None:
            token.agent_ids = _ids_of(agents, token.user.caller)
        save_valid(token)
    return text


def rename_token(caller: Caller, token: Token, **sent: Any) -> None:
    """Nothing else of a token changes. The rest may be sent back as it was read."""
    _require_holder(caller, token)
    with configuring(caller):
        stored = Token.objects.filter(id=token.id, user_id=token.user_id).first()
        if stored is None:
            raise Invalid("A token cannot be handed to someone else.", field="user")
        agents = sent.get("agents", stored.agents)
        is_same = (stored.limits, stored.metrics_only) == (token.limits, token.metrics_only)
        if not is_same or (agents and sorted(agents)) != stored.agents:
            raise Invalid("A token's limits cannot be changed. Make another, and revoke this one.")
        stored.name = token.name
        save_valid(stored)


def replace_token(caller: Caller, old: Token) -> tuple[Token, str]:
    """Revokes a token. Its successor, whose text is returned, has its name and all its limits."""
    kept = ("user_id", "name", "read_only", "metrics_only", "agent_ids", "expires_at")
    new = Token(**{name: getattr(old, name) for name in kept})
    with configuring(caller):
        if not Token.objects.in_force().filter(id=old.id).exists():
            raise Conflict(f"The token {old} has ended. Add another.")
        text = issue_token(caller, new)
        for model in TOKEN_CAPS:
            for cap in model._base_manager.filter(token=old):
                cap.move_to(new)
        old.delete()
    return new, text


def delete_token(caller: Caller, token: Token) -> None:
    _require_holder(caller, token)
    with configuring(caller):
        token.delete()


def _require_holder(caller: Caller, token: Token) -> None:
    if token.user_id != caller.user_id:
        caller.require_admin("manage another person's tokens")


def _keep_within(caller: Caller, token: Token) -> None:
    """A token never makes a token wider than itself."""
    caller.require_more_than_reading()
    caller.require_more_than_agents()
    caps = (model._base_manager.filter(token=caller.token_id) for model in TOKEN_CAPS)
    if caller.token_id and any(rows.exists() for rows in caps):
        raise Forbidden("A token with a budget or a rate limit makes none.", code="token_limited")
    if end := caller.limits.expires_at:
        token.expires_at = token.expires_at or end
        if token.expires_at > end:
            problem = f"This token expires at {end.isoformat()}, and makes none that lasts longer."
            raise Forbidden(problem, code="token_limited", field="expires_at")


def _ids_of(names: Collection[str], holder: Caller) -> list[int]:
    if not 0 < len(names) <= MAX_TOKEN_AGENTS:
        raise Invalid(f"Name from 1 to {MAX_TOKEN_AGENTS} agents.", field="agents")
    usable = all_agents().visible_to(holder).filter(name__in=names, archived_at=None)
    ids = dict(usable.values_list("name", "id"))
    if unknown := [name for name in names if name not in ids]:
        problem = f"There is no agent “{unknown[0]}” that {holder.username} may use."
        raise Invalid(problem, field="agents")
    return sorted(ids.values())
