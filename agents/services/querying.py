"""Binds an agent to its sources. Only a change in what it may read needs a right."""

from collections.abc import Sequence

from agents.document import CatalogKeys
from agents.models import Agent, CatalogBinding
from agents.spec import CatalogBudgets
from core.accounts.caller import Caller
from core.errors import Invalid
from core.writes import save_valid
from knowledge.catalog.access import widest_scope
from knowledge.catalog.models import Source
from knowledge.catalog.scope import ALL
from knowledge.catalog.terms import require_nameable

MAX_SOURCES = 20


def set_catalog(caller: Caller, agent: Agent, wanted: Sequence[CatalogKeys]) -> None:
    if len(wanted) > MAX_SOURCES:
        raise Invalid(f"An agent may have {MAX_SOURCES} sources.", field="catalog")
    stored = CatalogBinding.objects.filter(agent=agent).select_related("source")
    unwanted = {binding.source.name: binding for binding in stored}
    for position, keys in enumerate(wanted):
        field, name = f"catalog[{position}]", keys.source
        if name in [each.source for each in wanted[:position]]:
            raise Invalid(f"“{name}” is listed twice.", field=f"{field}.source")
        binding = unwanted.pop(name, None) or _new_binding(caller, agent, name, f"{field}.source")
        binding.position = position
        _set_reach(caller, binding, keys, field)
        budgets = CatalogBudgets(**keys.budgets.model_dump(exclude_none=True))
        binding.queries, binding.rows = budgets.queries, budgets.rows
        binding.minutes, binding.writes = keys.minutes, keys.writes
        try:
            save_valid(binding)
        except Invalid as error:
            raise Invalid(error.reason, field=f"{field}.{error.field}") from error
    for binding in unwanted.values():
        binding.delete()


def _new_binding(caller: Caller, agent: Agent, name: str, field: str) -> CatalogBinding:
    if not (source := Source.objects.visible_to(caller).filter(name=name).first()):
        raise Invalid(f"There is no source “{name}”.", field=field)
    if not widest_scope(agent.owner.caller, source):
        problem = (
            f"The agent's owner, {agent.owner.username}, has no grant on {name}."
            " An editor of the source can add one."
        )
        raise Invalid(problem, field=field)
    return CatalogBinding(agent=agent, source=source)


def _set_reach(caller: Caller, binding: CatalogBinding, keys: CatalogKeys, field: str) -> None:
    partitions = {name: values for name, values in keys.partitions.items() if values != ALL}
    if (keys.capabilities, partitions) == (binding.capabilities, binding.partitions):
        return
    if not (scope := widest_scope(caller, binding.source)):
        raise Invalid(
            f"You have no grant on {binding.source}."
            " An editor of the source can add one, under Grants on its page.",
            field=f"{field}.source",
        )
    require_nameable(scope, keys.capabilities, partitions, field)
    binding.capabilities, binding.partitions = keys.capabilities, partitions
