"""The tokens that a sub-agent begins with: its parent's, narrowed as the parent's model asks."""

from datetime import timedelta
from typing import TYPE_CHECKING

from django.utils import timezone

from agents.runs.catalog.scoping import scope_now
from agents.spec import AgentSpec
from core.errors import Invalid
from knowledge.catalog.definition.fields import nfc
from knowledge.catalog.scope import ALL, Budgets, Scope
from knowledge.catalog.terms import Terms, require_nameable
from knowledge.catalog.tokens import attenuate
from providers.calls import Note
from providers.messages import Json

if TYPE_CHECKING:
    from agents.runs.opening import Turn

_NAMES = {"type": "array", "items": {"type": "string"}, "maxItems": 1000}
_COUNT = {"type": "integer", "minimum": 0, "maximum": 2**31 - 1}
SCOPE_SCHEMA = {
    "type": "object",
    "description": (
        "Narrows what it may read of your catalog. What you leave out stays as you have it,"
        " and what it spends counts against your own budgets."
    ),
    "properties": {
        "capabilities": _NAMES,
        "partitions": {
            "type": "object",
            "additionalProperties": _NAMES,
            "description": "The values that it may read, by partition.",
        },
        "budgets": {
            "type": "object",
            "properties": {"queries": _COUNT, "rows": _COUNT},
            "additionalProperties": False,
        },
        "minutes": {"type": "integer", "minimum": 1, "maximum": 525_600},
    },
    "additionalProperties": False,
}
UNUSED = Note("scope_unused", "It was handed a scope, but is not bound to that catalog.")


def handed_tokens(parent: "Turn", asked: Json | None) -> dict[int, str]:
    """All are passed on, so that an agent with no catalog cannot shed them for those below it."""
    tokens, bound = dict(parent.holding.tokens), parent.agent.spec.catalog
    if bound and asked:
        terms = _terms_from(asked, scope_now(parent, bound))
        tokens[bound.source_id] = attenuate(tokens[bound.source_id], terms)
    return tokens


def doubts_about_handing(parent: AgentSpec, child: AgentSpec, asked: Json | None) -> list[Note]:
    if not (asked and parent.catalog) or child.sub_agents:
        return []
    return [] if child.catalog and child.catalog.source_id == parent.catalog.source_id else [UNUSED]


def _terms_from(asked: Json, scope: Scope) -> Terms:
    """A misspelt name would narrow nothing, or everything, so it is refused."""
    capabilities = tuple(asked["capabilities"]) if "capabilities" in asked else ALL
    partitions = {name: tuple(values) for name, values in asked.get("partitions", {}).items()}
    require_nameable(scope, capabilities, partitions, "scope")
    for name, values in partitions.items():
        allowed = scope.allowed(name)
        if allowed is not None and not allowed.issuperset(map(nfc, values)):
            message = f"You may hand on only: {', '.join(sorted(allowed)) or 'nothing'}."
            raise Invalid(message, field=f"scope.partitions.{name}")
    budgets = Budgets(**{key: int(most) for key, most in asked.get("budgets", {}).items()})
    expiry = timezone.now() + timedelta(minutes=asked["minutes"]) if "minutes" in asked else None
    return Terms(capabilities, partitions, budgets, expiry)
