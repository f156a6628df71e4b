"""A gate's own page: its settings, and an admin's override."""

from decimal import Decimal
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from unfold.widgets import UnfoldAdminDecimalFieldWidget

from agents.models import Revision
from agents.services.revisions import find_revision, publish_agent
from core.console import RowForm, RowsAdmin, caller_of, row_view
from core.errors import NotFound
from evals.gates import panels, services
from evals.gates.ruling import percent
from evals.models import Gate


class PercentField(forms.DecimalField):
    """Shows a share as a percentage."""

    widget = UnfoldAdminDecimalFieldWidget

    def prepare_value(self, value: Any) -> Any:
        return f"{value * 100:.10g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> Any:
        return float(super().clean(value) / Decimal(100))


class GateForm(RowForm):
    aliases = {"agent": "suite"}

    min_score = PercentField(
        label="Lowest score, in percent",
        min_value=0,
        max_value=100,
        initial=0.8,
        help_text="The means for answer, tools and agents must each reach this.",
    )

    def choices_among(self, rows: Any, name: str) -> Any:
        suites = super().choices_among(rows, name)
        if self.instance.pk:
            return suites.filter(agent=self.instance.agent_id)
        agent = str(self.initial.get("agent", ""))
        ungated = suites.filter(agent__gate=None)
        return ungated.filter(agent=agent) if agent.isdecimal() else ungated

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        suite: Any = self.fields["suite"]
        suite.empty_label = None
        if not self.instance.pk:
            suite.help_text = (
                "If its agent has nothing published, this publishes its newest revision."
            )


@admin.register(Gate)
class GateAdmin(RowsAdmin):
    when_empty = (
        "A gate keeps a draft from being published until it has passed a suite. "
        "Give the agent a suite first, then add one."
    )
    when_deleted = "Any revision can then be published, tested or not. The audit log records this."
    authors_write = True
    audit_kind = "gate"
    save_row = services.save_gate
    delete_row = services.delete_gate
    row_views = ("run", "override")

    form = GateForm
    fields = ["suite", "min_score", "no_regressions"]
    change_form_template = "evals/gates/gate.html"
    list_display = ["agent", "suite", "lowest_score", "no_regressions"]
    list_select_related = ["agent", "suite"]

    def lowest_score(self, gate: Gate) -> str:
        return percent(gate.min_score)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.agent_id = obj.agent_id or obj.suite.agent_id
        super().save_model(request, obj, form, change)

    def response_post_save_add(self, request: HttpRequest, obj: Any) -> HttpResponse:
        return redirect("admin:agents_agent_change", obj.agent_id)

    def context_of(self, request: HttpRequest, row: Gate) -> dict[str, Any]:
        try:
            revision = _revision_in(request.GET, row)
        except NotFound:
            revision = find_revision(row.agent, None)
        return panels.ruling_context(request, row, revision)

    @row_view("POST")
    def run(self, request: HttpRequest, gate: Gate) -> HttpResponse:
        revision = _revision_in(request.POST, gate)
        eval_run = services.run_for_gate(caller_of(request), gate, revision.number)
        return redirect("admin:evals_evalrun_change", eval_run.id)

    @row_view("POST")
    def override(self, request: HttpRequest, gate: Gate) -> HttpResponse:
        number, reason = _revision_in(request.POST, gate).number, request.POST.get("reason", "")
        publish_agent(caller_of(request), gate.agent, number, reason, override=True)
        messages.success(request, f"Callers now get revision {number}.")
        return redirect("admin:agents_agent_change", gate.agent_id)


def _revision_in(sent: Any, gate: Gate) -> Revision:
    """By default the newest."""
    number = sent.get("revision", "")
    if number and not (number.isdecimal() and len(number) < 10):
        raise NotFound(f"{gate.agent} has no such revision.")
    return find_revision(gate.agent, int(number) if number else None)
