"""Keys of the document that the form shows as text, or spreads over several fields."""

import json
from typing import Any

from django import forms

from agents.admin.fields import LinesField
from agents.models import ActionKind, Agent, Category
from core.console.forms import JsonField
from providers.messages import Json

# Each key is saved whole, from the fields that hold its parts.
PAIRS = {
    "extracts": {"origin": "extracts_origin", "doctype": "extracts_doctype"},
    "chained_action": {"kind": "action_kind", "target": "action_target"},
}
FIELDS = {"skills", "output_schema", *(name for pair in PAIRS.values() for name in pair.values())}


class ContractField(JsonField):
    """Cleans to text, so that putting the properties in another order counts as an edit."""

    widget = forms.Textarea({"rows": 8, "spellcheck": "false"})

    def to_python(self, value: Any) -> str:
        schema = super().to_python(value)
        if not isinstance(schema, dict):
            raise forms.ValidationError("This must be a JSON Schema object, with `properties`.")
        return json.dumps(schema, indent=2, ensure_ascii=False) if schema else ""


class CompositeFields(forms.Form):
    skills = LinesField(required=False)  # each line is `name` and how it is loaded
    sub_agents = LinesField(label="Sub-agents", required=False)
    fallbacks = LinesField(
        label="Fallback models",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": "provider:model", "spellcheck": "false"}),
        help_text="One on each line. The next takes over when a model fails before its first word.",
    )
    output_schema = ContractField(label="JSON Schema")
    extracts_origin = forms.CharField(
        label="Origin", required=False, help_text="Where the uploads come from."
    )
    extracts_doctype = forms.CharField(
        label="Doctype", required=False, help_text="An upload with both is run through it."
    )
    action_kind = forms.ChoiceField(
        label="Chained action",
        required=False,
        choices=[("", "None"), *ActionKind.choices],
        help_text="Called once with each valid answer.",
    )
    action_target = forms.CharField(
        label="Target",
        required=False,
        widget=forms.TextInput({"list": "action-targets", "autocomplete": "off"}),
    )


def values_of(agent: Agent, keys: Json) -> Json:
    return {
        "skills": [f"{skill['name']} {skill['load']}" for skill in keys["skills"]],
        "sub_agents": keys["sub_agents"],
        "fallbacks": keys["fallbacks"],
        "output_schema": agent.output_schema,
        **{
            name: (keys[key] or {}).get(part, "")
            for key, pair in PAIRS.items()
            for part, name in pair.items()
        },
    }


def partners_of(edits: Json) -> list[str]:
    """The fields that are saved along with the edited ones."""
    touched = [pair for pair in PAIRS.values() if edits.keys() & pair.values()]
    return [name for pair in touched for name in pair.values()]


def keys_from(edits: Json, cleaned: Json) -> Json:
    keys: Json = {
        key: {part: cleaned[name] for part, name in pair.items()}
        for key, pair in PAIRS.items()
        if edits.keys() & pair.values()
    }
    # The page hides what these choices make pointless, so whatever is left there must not count.
    if "chained_action" in keys and not cleaned["action_kind"]:
        keys["chained_action"] = None
    if "extracts" in keys and not any(keys["extracts"].values()):
        keys["extracts"] = None
    if edits.get("category", Category.EXTRACTOR) != Category.EXTRACTOR:
        keys["extracts"] = None
    if "output_schema" in edits:
        keys["output_schema"] = json.loads(edits["output_schema"] or "null")
    if "skills" in edits:
        lines = [line.partition(" ") for line in edits["skills"]]
        keys["skills"] = [{"name": name, "load": load or "always"} for name, _, load in lines]
    return keys
