"""The tokens that a sub-agent begins with: its parent's, narrowed as the parent's model asks."""

from datetime import timedelta
from typing import TYPE_CHECKING

from django.utils import timezone

from agents.runs.catalog.holding import NO_SCOPE
from agents.runs.catalog.scoping import scope_now
from agents.spec import AgentSpec, CatalogSpec
from core.errors import Invalid
from knowledge.catalog.definition.fields import nfc
from knowledge.catalog.operations.registry import chosen_source
from knowledge.catalog.scope import ALL, Budgets, Scope
from knowledge.catalog.terms import Terms, require_nameable
from knowledge.catalog.tokens import attenuate
from providers.calls import Note
from providers.messages import Json

if TYPE_CHECKING:
    from agents.runs.opening import Turn

_NAMES = {"type": "array", "items": {"type": "string"}, "maxItems": 1000}
_COUNT = {"type": "integer", "minimum": 0, "maximum": 2**31 - 1}
_TERMS = {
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
}
NOTHING = Terms(capabilities=())
UNUSED = Note("scope_unused", "It was handed a scope, but is not bound to that source.")


def scope_schema(sources: list[str]) -> Json:
    return {
        "type": "object",
        "description": (
            "Hands it one of your sources, narrowed. What you leave out stays as you have it,"
            " and what it spends counts against your own budgets."
        ),
        "properties": {"source": {"type": "string", "enum": sources}, **_TERMS},
        "required": ["source"] * (len(sources) > 1),
        "additionalProperties": False,
    }


def handed_tokens(parent: "Turn", asked: Json | None) -> dict[int, str]:
    """All are passed on, so that an agent with no catalog cannot shed them for those below it."""
    tokens = dict(parent.holding.tokens)
    if asked and (bound := _handed_source(parent, asked)):
        terms = _terms_from(asked, scope_now(parent, bound))
        # A narrowing must not leave the same data in reach through another source.
        for id in [id for id, token in tokens.items() if token != NO_SCOPE]:
            tokens[id] = attenuate(tokens[id], terms if id == bound.source_id else NOTHING)
    return tokens


def doubts_about_handing(parent: "Turn", child: AgentSpec, asked: Json | None) -> list[Note]:
    if not (asked and (bound := _handed_source(parent, asked))) or child.sub_agents:
        return []
    return [] if any(each.source_id == bound.source_id for each in child.catalog) else [UNUSED]


def _handed_source(parent: "Turn", asked: Json) -> CatalogSpec | None:
    tokens, bindings = parent.holding.tokens, parent.agent.spec.catalog
    held = {each.source: each for each in bindings if tokens.get(each.source_id)}
    return held[chosen_source(asked.get("source"), held, "scope.source")] if bindings else None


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
