"""The forms on a workflow's page."""

from hashlib import sha256
from typing import Any
from uuid import uuid4

from django import forms

from agents.models import Agent
from agents.workflows.document.graph import Graph
from agents.workflows.expressions.conditions import references_in_condition
from agents.workflows.expressions.templates import references_in
from core.accounts.caller import Caller
from core.accounts.models import User
from core.console.choosing import type_among_many
from core.console.pairs import HOW_TO_WRITE, PairsField
from core.writes import MAX_REASON_LENGTH
from core.yaml_writing import to_yaml

FIRST_DOCUMENT = """\
name: my-workflow
description: Drafts a reply, and asks a person whether it will do.
steps:
  - id: draft
    AGENT
    input: "Draft a reply to: {{run.message}}"
  - id: review
    needs: [draft]
    approval: "Will this do? {{steps.draft.result}}"
output: "{{steps.draft.result}}"
"""


class EditorForm(forms.Form):
    source = forms.CharField(
        strip=False,
        widget=forms.Textarea({"spellcheck": "false", "autocapitalize": "off"}),
        error_messages={"required": "The document is empty."},
    )
    reason = forms.CharField(
        required=False,
        max_length=MAX_REASON_LENGTH,
        widget=forms.TextInput({"placeholder": "Why, for its history", "aria-label": "Reason"}),
    )
    tag = forms.CharField(required=False, widget=forms.HiddenInput)  # of what was opened


class StartForm(forms.Form):
    input = PairsField(help_text=f"{HOW_TO_WRITE} Templates read run.name.")
    key = forms.UUIDField(initial=uuid4, required=False, widget=forms.HiddenInput)

    @property
    def idempotency_key(self) -> str:
        """A form that is sent twice starts one run, unless its input has been changed."""
        return sha256(repr(self.cleaned_data).encode()).hexdigest() if self["key"].data else ""


class OwnerForm(forms.Form):
    owner = forms.ModelChoiceField(User.objects.all(), empty_label=None)

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        type_among_many(self, "owner")


def first_document(caller: Caller) -> str:
    agent = Agent.objects.pickable_by(caller).first()
    naming = to_yaml({"agent": agent.name if agent else "my-agent"})
    return FIRST_DOCUMENT.replace("AGENT\n", naming)


def blank_input(graph: Graph) -> dict[str, Any]:
    """Has each key of `run` that the workflow reads. One that has a default is null, to keep it."""
    steps = graph.steps.values()
    lists = [found.keys for step in steps for found in references_in(step.for_each)]
    read = references_in([*([step.for_each, step.own, step.input] for step in steps), graph.output])
    read += [each for step in steps for each in references_in_condition(step.condition)]
    blank: dict[str, Any] = {}
    for each in (each for each in read if each.keys[0] == "run" and each.keys[1:]):
        *path, last = each.keys[1:]
        within: Any = blank
        for key in path:
            if not isinstance(within.get(str(key)), dict):
                within[str(key)] = {}
            within = within[str(key)]
        empty: Any = [] if each.keys in lists else ""
        within.setdefault(str(last), None if each.is_optional else empty)
    return blank
