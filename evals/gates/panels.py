"""A gate as an agent's pages show it."""

from typing import Any

from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.models import Agent, Revision
from core.console import caller_of
from core.console.sections import row_section
from evals.gates.ruling import Ground, gate_of, percent, rule_on, under_way
from evals.gates.sub_agents import warnings_about
from evals.models import Gate, Suite

# One that was published before is allowed whatever it scores, so only a pass is shown as good.
TONES = {
    Ground.PASSED: "good",
    **dict.fromkeys([Ground.BELOW_MINIMUM, Ground.UNSCORED, Ground.REGRESSED], "bad"),
}


def ruling_context(request: HttpRequest, gate: Gate, revision: Revision) -> dict[str, Any]:
    caller, ruling = caller_of(request), rule_on(gate, revision.number)
    return {
        "gate": gate,
        "ruling": ruling,
        "tone": TONES.get(ruling.code, "warn"),
        "under_way": under_way(gate, ruling),
        "may_open_suite": Suite.objects.visible_to(caller).filter(id=gate.suite_id).exists(),
        "warnings": warnings_about(caller, revision),
    }


@row_section(Revision)
def ruling_on(request: HttpRequest, revision: Revision) -> str:
    """Beside the button that publishes it."""
    if (gate := gate_of(revision.agent)) is None:
        return ""
    context = ruling_context(request, gate, revision) | {"offers_override": True}
    return render_to_string("evals/gates/ruling.html", context, request)


@row_section(Agent)
def settings_of(request: HttpRequest, agent: Agent) -> str:
    gate = Gate.objects.select_related("suite").filter(agent=agent).first()
    context = {
        "agent": agent,
        "gate": gate,
        "minimum": gate and percent(gate.min_score),
        "has_suites": Suite.objects.visible_to(caller_of(request)).filter(agent=agent).exists(),
    }
    return render_to_string("evals/gates/panel.html", context)
