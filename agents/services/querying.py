"""Binds an agent to a catalog. Only what changes needs a right."""

from typing import Any

from agents.document import CatalogKeys
from agents.models import Agent
from core.accounts.caller import Caller
from core.errors import Invalid
from knowledge.catalog.access import widest_scope
from knowledge.catalog.models import Source
from knowledge.catalog.scope import ALL
from knowledge.catalog.terms import require_nameable

CATALOG_SETTINGS = [key for key in CatalogKeys.model_fields if key != "source"]


def set_catalog(caller: Caller, agent: Agent, keys: CatalogKeys | None) -> None:
    before, current = _reach(agent), agent.catalog_source and agent.catalog_source.name
    given = keys.given() if keys else {"source": None}
    if "source" not in given and not current:
        raise Invalid("A catalog needs a source.", field="catalog.source")
    name: Any = given.get("source", current)
    if name is None:
        agent.catalog_source, given = None, dict.fromkeys(CATALOG_SETTINGS)
    elif name != current:
        agent.catalog_source = _source_for(caller, agent, name)
    for key in given.keys() & CATALOG_SETTINGS:
        column: Any = Agent._meta.get_field(f"catalog_{key}")
        setattr(agent, column.name, column.get_default() if given[key] is None else given[key])
    partitions = agent.catalog_partitions.items()
    agent.catalog_partitions = {name: values for name, values in partitions if values != ALL}
    if agent.catalog_source and _reach(agent) != before:
        if not (scope := widest_scope(caller, agent.catalog_source)):
            raise Invalid(f"You have no grant on {name}.", field="catalog.source")
        require_nameable(scope, agent.catalog_capabilities, agent.catalog_partitions, "catalog")


def _reach(agent: Agent) -> tuple[Any, ...]:
    return agent.catalog_source_id, agent.catalog_capabilities, agent.catalog_partitions


def _source_for(caller: Caller, agent: Agent, name: str) -> Source:
    if not (source := Source.objects.visible_to(caller).filter(name=name).first()):
        raise Invalid(f"There is no source “{name}”.", field="catalog.source")
    if not widest_scope(agent.owner.caller, source):
        problem = f"The agent's owner, {agent.owner.username}, has no grant on {name}."
        raise Invalid(problem, field="catalog.source")
    return source
