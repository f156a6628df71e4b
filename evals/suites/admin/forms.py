"""A suite's settings, and the form that runs it."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from unfold.widgets import UnfoldAdminTextareaWidget

from agents.admin.fields import LinesField
from agents.models import Agent
from core.accounts.caller import Caller
from core.console import RowForm
from evals.models import Suite
from evals.running.starting import MAX_NAME_LENGTH, MAX_REPEATS, EvalRequest
from evals.suites.reading import matching
from providers.models import LanguageModel

REVISIONS_OFFERED = 100


class SuiteForm(RowForm):
    live_tools = LinesField(
        required=False,
        widget=UnfoldAdminTextareaWidget({"rows": 2, "class": "ac-json", "spellcheck": "false"}),
        help_text="One on each line. These are really called, in every case of every run, so an "
        "order is placed or a mail is sent. Any other tool that may write is only pretended.",
    )

    class Meta:
        widgets = {
            "description": UnfoldAdminTextareaWidget({"rows": 2}),
            "dataset": UnfoldAdminTextareaWidget({"rows": 1}),
        }
        help_texts = {
            "agent": "The agent that answers the cases.",
            "organization": "Its authors may edit this too. A new suite takes its agent's.",
        }

    def add_prefix(self, field_name: str) -> str:
        """Unfold takes a POST that has the key `dataset` for one of its own actions."""
        return "followed_dataset" if field_name == "dataset" else super().add_prefix(field_name)

    def choices_among(self, rows: Any, name: str) -> Any:
        if rows.model is not Agent:
            return super().choices_among(rows, name)
        usable = rows.editable_by(self.caller) if name == "agent" else rows.visible_to(self.caller)
        stored = getattr(self.instance, f"{name}_id", None)
        return usable.filter(archived_at=None) | rows.filter(pk=stored)


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[int]:
        return [
            forms.IntegerField(min_value=1, max_value=2**63 - 1).clean(id) for id in value or ()
        ]


class ChosenCasesForm(forms.Form):
    """The ticks in the list of cases."""

    ticked = IdsField(required=False)


class RunForm(ChosenCasesForm):
    aliases = {"cases": "which"}

    revision = forms.IntegerField(required=False, widget=forms.Select)
    model = forms.CharField(required=False, widget=forms.Select)
    which = forms.ChoiceField(label="Cases", required=False)
    repeats = forms.IntegerField(required=False, min_value=1, max_value=MAX_REPEATS, initial=1)
    name = forms.CharField(
        required=False,
        max_length=MAX_NAME_LENGTH,
        widget=forms.TextInput({"placeholder": "Optional", "autocomplete": "off"}),
    )

    def __init__(self, caller: Caller, suite: Suite, search: str, data: Any = None) -> None:
        super().__init__(data)
        self.suite, self.search = suite, search
        fields: Any = self.fields
        fields["revision"].widget.choices = _revisions_of(suite.agent)
        fields["model"].widget.choices = [("", "The revision's own")] + [
            (str(model), str(model)) for model in _chat_models(caller)
        ]
        found = [("found", "Those that the search found")] * bool(search)
        fields["which"].choices = [("all", "All of them"), ("ticked", "Those ticked"), *found]

    def asked(self) -> EvalRequest:
        given = self.cleaned_data
        cases = given["ticked"] if given["which"] == "ticked" else None
        if given["which"] == "found":
            cases = list(matching(self.suite.cases.all(), self.search).values_list("id", flat=True))
        repeats = given["repeats"] or 1
        return EvalRequest(given["revision"], given["model"], repeats, given["name"], cases)

    def clean(self) -> None:
        if self.cleaned_data.get("which") == "ticked" and not self.cleaned_data.get("ticked"):
            self.add_error("which", "Tick some cases in the list, or run all of them.")


def _revisions_of(agent: Agent) -> list[tuple[Any, str]]:
    """The first has no number, so that a page which was left open still runs the newest."""
    numbers = agent.revisions.order_by("-number").values_list("number", flat=True)
    newest, *earlier = numbers[:REVISIONS_OFFERED]
    if agent.published and agent.published not in (newest, *earlier):
        earlier.append(agent.published)
    marks = {agent.published: ", published"}
    return [("", f"The newest ({newest}{marks.get(newest, '')})")] + [
        (number, f"{number}{marks.get(number, '')}") for number in earlier
    ]


def _chat_models(caller: Caller) -> QuerySet[LanguageModel]:
    models = LanguageModel.objects.visible_to(caller).filter(enabled=True, kind="chat")
    return models.select_related("provider")
