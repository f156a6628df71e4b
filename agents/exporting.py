"""Writes an agent's rows out as its document."""

from typing import Any

from django.db.models import Prefetch

from agents.document import RetrievalKeys, SettingsKeys, StateKeys
from agents.models import Agent, CatalogBinding, ToolBinding
from core.money import money
from providers.messages import Json

# Each kind of link, with the rows that it names.
_LINKS = {
    "fallback_links": ["model__provider"],
    "tool_bindings": ["server", "approvers"],
    "sub_agent_links": ["sub_agent"],
    "skill_links": ["skill"],
    "catalog_bindings": ["source"],
}


def shared_keys_of(agent: Agent) -> Json:
    cost_usd = agent.limit_cost_usd
    return {
        "summary": agent.summary,
        "fallbacks": [str(link.model) for link in _links(agent, "fallback_links")],
        "tools": [_binding_of(each) for each in _links(agent, "tool_bindings")],
        "sub_agents": [link.sub_agent.name for link in _links(agent, "sub_agent_links")],
        "skills": [
            {"name": link.skill.name, "load": link.load} for link in _links(agent, "skill_links")
        ],
        "scopes": agent.scopes,
        "retrieval": {
            key: getattr(agent, f"retrieval_{key}") for key in RetrievalKeys.model_fields
        },
        "context_policy": {
            "window_messages": agent.window_messages,
            "summarize_after_messages": agent.summarize_after_messages,
            "summarizer": agent.summarizer.name if agent.summarizer else None,
        },
        "memory": None if agent.memory_top_k is None else {"top_k": agent.memory_top_k},
        "state": _state_of(agent),
        "catalog": [_source_of(each) for each in _links(agent, "catalog_bindings")],
        "limits": {
            "steps": agent.limit_steps,
            "depth": agent.limit_depth,
            "seconds": agent.limit_seconds,
            "tokens": agent.limit_tokens,
            "cost_usd": None if cost_usd is None else money(cost_usd),
        },
        "visibility": agent.visibility,
        "organization": agent.organization.name if agent.organization else None,
        "audience": agent.audience,
        "category": agent.category,
        "tags": agent.tags,
        "extracts": _extracts_of(agent),
        "chained_action": _action_of(agent),
    }


def with_links(agents: Any) -> Any:
    """For a list that is only read: each kind of link is fetched once, for all its agents."""
    for name, related in _LINKS.items():
        links = getattr(Agent, name).field.model.objects.select_related(*related)
        # Without `to_attr`, Django would build a queryset for each agent.
        agents = agents.prefetch_related(Prefetch(name, links, to_attr=f"fetched_{name}"))
    return agents


def _links(agent: Agent, name: str) -> Any:
    fetched = getattr(agent, f"fetched_{name}", None)
    return getattr(agent, name).select_related(*_LINKS[name]) if fetched is None else fetched


def _binding_of(binding: ToolBinding) -> Json:
    keys = {
        "server": binding.server.name,
        "tools": binding.tools,
        "approve": binding.approve or None,
        "approvers": binding.approvers.name if binding.approvers else None,
    }
    return {key: value for key, value in keys.items() if value is not None}


def _state_of(agent: Agent) -> Json | None:
    if agent.state_namespace is None:
        return None
    keys = {key: getattr(agent, f"state_{key}") for key in StateKeys.model_fields}
    return keys | {"namespace": agent.state_namespace.name}


def _source_of(binding: CatalogBinding) -> Json:
    return {
        "source": binding.source.name,
        "capabilities": binding.capabilities,
        "partitions": binding.partitions,
        "budgets": {"queries": binding.queries, "rows": binding.rows},
        "minutes": binding.minutes,
        "writes": binding.writes,
    }


def _extracts_of(agent: Agent) -> Json | None:
    keys = {"origin": agent.extracts_origin, "doctype": agent.extracts_doctype}
    return keys if agent.extracts_origin else None


def _action_of(agent: Agent) -> Json | None:
    server = f"{agent.action_server.name}." if agent.action_server else ""
    keys = {"kind": agent.action_kind, "target": server + agent.action_target}
    return keys if agent.action_kind else None


def document_of(agent: Agent) -> Json:
    """Unset keys are written as null, so that putting this back undoes any later edit."""
    return {
        "type": "object",
        "name": agent.name,
        "description": agent.prompt.body,
        "model": str(agent.config.model),
        "settings": {key: getattr(agent.config, key) for key in SettingsKeys.model_fields},
        **shared_keys_of(agent),
        **({"properties": {}, "required": []} | (agent.output_schema or {})),
    }
