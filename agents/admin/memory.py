"""The Memory panel's fields, where a tick or a name is the switch for a whole key."""

from typing import Any

from django import forms

from agents.models import Agent, Category, Revision
from agents.spec import ContextPolicy, MemorySpec
from core.accounts.caller import Caller
from knowledge.state.models import Namespace
from providers.messages import Json

COLUMNS = [
    *("summarize_after_messages", "memory_top_k"),
    *("state_views", "state_rows", "state_chars", "state_approve"),
]
PLACEHOLDERS = {
    "summarize_after_messages": str(ContextPolicy().summarize_after_messages),
    "summarizer": "Built-in",
    "memory_top_k": str(MemorySpec().top_k),
    "state_namespace": "None",
    **dict.fromkeys(["state_views", "state_rows", "state_chars"], "Default"),
}
MAX_SUGGESTED = 100


def _name_input(suggestions: str) -> forms.TextInput:
    return forms.TextInput({"list": suggestions, "autocomplete": "off", "spellcheck": "false"})


class MemoryFields(forms.Form):
    summarizer = forms.CharField(
        required=False,
        empty_value=None,
        widget=_name_input("summarizers"),
        help_text="An agent to write the summaries, in place of this one's model.",
    )
    remembers = forms.BooleanField(
        label="Remember people",
        required=False,
        help_text="Facts from a person's conversations come back in their later ones.",
    )
    state_namespace = forms.CharField(
        label="State namespace",
        required=False,
        empty_value=None,
        widget=_name_input("namespaces"),
        help_text="Name one, such as desk, to give the agent SQL tables of its own.",
    )

    def offer_memory(self, caller: Caller) -> None:
        self.fields |= forms.fields_for_model(Agent, COLUMNS)
        self.fields["summarize_after_messages"].required = False
        # An index finds the few that ever were one, so the others' revisions are not opened.
        ever = Revision.objects.filter(spec__contains={"category": Category.SUMMARIZER})
        agents = Agent.objects.visible_to(caller).filter(id__in=ever.values("agent"))
        summarizers: Any = agents.as_shown_to(caller, ["category"])
        offered: dict[str, Any] = {
            "summarizers": summarizers.filter(shown_category=Category.SUMMARIZER, archived_at=None),
            "namespaces": Namespace.objects.usable_by(caller),
        }
        self.suggestions = {
            id: rows.values_list("name", flat=True)[:MAX_SUGGESTED] for id, rows in offered.items()
        }


def values_of(agent: Agent, keys: Json) -> Json:
    return {
        **forms.model_to_dict(agent, COLUMNS),
        "summarizer": keys["context_policy"]["summarizer"],
        "remembers": keys["memory"] is not None,
        "state_namespace": keys["state"] and keys["state"]["namespace"],
    }


def apply_switches(keys: Json, cleaned: Json) -> None:
    """What is left in the fields of something that is switched off does not count."""
    if keys.pop("remembers", None) is not None or "memory" in keys:
        keys["memory"] = {"top_k": cleaned["memory_top_k"]} if cleaned["remembers"] else None
    if "state" in keys and not cleaned["state_namespace"]:
        keys["state"] = None
