"""How two revisions differ, in the words that the agent page uses."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from agents.history.words import Piece, compare_words
from agents.models import Load
from agents.models.agent import RetrievalMode
from agents.models.querying import CatalogWrites
from agents.spec import ContextPolicy
from providers.messages import Json

LABELS = {
    "summary": "Summary",
    "settings.temperature": "Temperature",
    "settings.top_p": "Top p",
    "settings.max_tokens": "Max tokens",
    "scopes": "Folders",
    "retrieval.mode": "Retrieval",
    "retrieval.top_k": "Passages",
    "retrieval.max_distance": "Greatest distance",
    "context_policy.window_messages": "Earlier messages shown",
    "context_policy.summarizer": "Summarizer",
    "memory.top_k": "Memories shown",
    "state.namespace": "State namespace",
    "state.views": "State: views shown",
    "state.rows": "State: rows shown of each view",
    "state.chars": "State: characters shown",
    "limits.steps": "Step limit",
    "limits.depth": "Depth limit",
    "limits.seconds": "Time limit, in seconds",
    "limits.tokens": "Token limit",
    "limits.cost_usd": "Cost limit, in US dollars",
    "extracts.origin": "Extracts from origin",
    "extracts.doctype": "Extracts from doctype",
}


@dataclass(frozen=True, slots=True)
class Difference:
    """`before` and `after` are None where the revision has no such thing."""

    label: str
    before: str | None
    after: str | None
    is_prose: bool = False

    @property
    def words(self) -> list[Piece] | None:
        return compare_words(self.before or "", self.after or "") if self.is_prose else None


@dataclass(frozen=True, slots=True)
class _Fact:
    label: str
    text: str
    is_prose: bool = False


def differences(before: Json, after: Json) -> list[Difference]:
    """Takes two stored specs. Words are compared only when a difference is asked for them."""
    old, new = ({fact.label: fact for fact in _facts(spec)} for spec in (before, after))
    found = [
        Difference(label, was, now, fact.is_prose)
        for label, fact in (new | old).items()
        if (was := _text(old.get(label))) != (now := _text(new.get(label)))
    ]
    versions = ["{name} v{version}".format(**spec["prompt"]) for spec in (before, after)]
    if versions[0] != versions[1] and before["prompt"]["body"] == after["prompt"]["body"]:
        found.insert(0, Difference("Prompt version", versions[0], versions[1]))
    return found + list(_reorderings(before, after))


def _text(fact: _Fact | None) -> str | None:
    return fact.text if fact else None


def _facts(spec: Json) -> Iterator[_Fact]:
    rest = {key: value for key, value in spec.items() if key != "format"}
    yield _Fact("Prompt", rest.pop("prompt")["body"], is_prose=True)
    yield _Fact("Model", "{provider}:{api_name}".format(**rest.pop("model")))
    if fallbacks := rest.pop("fallbacks", ()):
        yield _Fact("Fallbacks", _worded(["{provider}:{api_name}".format(**m) for m in fallbacks]))
    settings = dict(rest.pop("settings"))
    extra = settings.pop("extra")
    yield from _plain_facts({"settings": settings})
    for name, value in extra.items() if isinstance(extra, dict) else ():
        yield _Fact(f"Setting {name}", json.dumps(value, ensure_ascii=False))
    for bound in rest.pop("tools", ()):
        tools = "All of them" if "tools" not in bound else _worded(bound["tools"]) or "None of them"
        yield _Fact(f"Tools of {bound['server']}", tools)
        if guarded := bound.get("approve"):
            yield _Fact(f"Tools of {bound['server']} that need approval", _worded(guarded))
        if approvers := bound.get("approvers"):
            yield _Fact(f"Approvers for {bound['server']}", approvers)
    for skill in rest.pop("skills", ()):
        yield _Fact(f"Skill {skill['name']}", skill["content"], is_prose=True)
        yield _Fact(f"Skill {skill['name']}: description", skill["description"], is_prose=True)
        yield _Fact(f"Skill {skill['name']}: loaded", Load(skill["load"]).label)
    if children := rest.pop("sub_agents", ()):
        yield _Fact("Sub-agents", _worded([child["name"] for child in children]))
    if contract := rest.pop("output_schema", None):
        yield _Fact("Output contract", "\n".join(_outline(json.loads(contract))), is_prose=True)
    if action := rest.pop("chained_action", None):
        target = ".".join(filter(None, [action.get("server"), action["target"]]))
        yield _Fact("Chained action", f"{target} ({action['kind']})")
    policy = rest["context_policy"] = _without_ids(rest["context_policy"])
    after = policy.pop("summarize_after_messages", ContextPolicy().summarize_after_messages)
    yield _Fact("Summaries", f"After {after} message{'s' * (after > 1)}" if after else "Off")
    state = rest["state"] = _without_ids(rest.get("state", {}))
    if state.pop("approve", False):
        yield _Fact("State: writes", "Need approval")
    for bound in rest.pop("catalog", ()):
        yield from _source_facts(bound)
    yield from _plain_facts(rest)


def _source_facts(bound: Json) -> Iterator[_Fact]:
    label = f"Source {bound['source']}"
    yield _Fact(label, CatalogWrites(bound["writes"]).label)
    yield _Fact(f"{label}: capabilities", _worded(bound["capabilities"]) or "None")
    for name, values in bound["partitions"].items():
        yield _Fact(f"{label}: partition {name}", _worded(values) or "Nothing")
    for name, most in bound["budgets"].items():
        yield _Fact(f"{label}: budget of {name}", str(most))
    if "minutes" in bound:
        yield _Fact(f"{label}: minutes until it expires", str(bound["minutes"]))


def _without_ids(keys: Json) -> Json:
    return {key: value for key, value in keys.items() if not key.endswith("_id")}


def _plain_facts(keys: Json, prefix: str = "") -> Iterator[_Fact]:
    for key, value in keys.items():
        path = prefix + key
        if isinstance(value, dict):
            yield from _plain_facts(value, f"{path}.")
            continue
        label = LABELS.get(path) or path.replace(".", ": ").replace("_", " ").capitalize()
        text = RetrievalMode(value).label if path == "retrieval.mode" else _worded(value)
        yield _Fact(label, text, is_prose=path == "summary")


def _worded(value: Any) -> str:
    return ", ".join(map(_worded, value)) if isinstance(value, list) else str(value)


def _outline(keys: Json, indent: str = "") -> Iterator[str]:
    for key, value in keys.items():
        if value and isinstance(value, dict):
            yield f"{indent}{key}:"
            yield from _outline(value, f"{indent}  ")
        else:
            yield f"{indent}{key}: {json.dumps(value, ensure_ascii=False)}"


def _reorderings(before: Json, after: Json) -> Iterator[Difference]:
    for key, name, label in [("tools", "server", "servers"), ("skills", "name", "skills")]:
        old, new = ([link[name] for link in spec.get(key, ())] for spec in (before, after))
        if [kept for kept in old if kept in new] != [kept for kept in new if kept in old]:
            yield Difference(f"Order of {label}", _worded(old), _worded(new))
