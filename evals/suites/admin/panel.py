"""An agent's suites, on its page."""

from django.http import HttpRequest
from django.template.loader import render_to_string

from agents.models import Agent
from core.console import caller_of
from core.console.sections import row_section
from core.fields import NAME_LENGTH
from evals.models import Suite
from evals.suites.admin.scores import latest_scores
from evals.suites.reading import with_case_count, with_latest_run


@row_section(Agent)
def suites_of(request: HttpRequest, agent: Agent) -> str:
    suites = Suite.objects.visible_to(caller_of(request)).filter(agent=agent)
    shown = [
        (each, latest_scores(each.latest)) for each in with_latest_run(with_case_count(suites))
    ]
    name = "" if shown else f"{agent.name[: NAME_LENGTH - 6]}-cases"
    context = {"agent": agent, "suites": shown, "suggested_name": name}
    return render_to_string("evals/suites/panel.html", context)
