"""What is done to an agent as a whole, and the names that the console's pickers search."""

from typing import ClassVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect

from agents.document import AgentChanges
from agents.exporting import document_of
from agents.models import Agent, Skill
from agents.picking import matches_among
from agents.services import save_agent
from agents.services.copies import duplicate_agent
from core.console import RowsAdmin, caller_of, row_view
from core.downloads import saved_as
from core.yaml_writing import to_yaml


class ManagingViews(RowsAdmin):
    row_views: ClassVar[tuple[str, ...]] = ("duplicate", "archive", "restore", "download")

    @row_view("POST")
    def duplicate(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        copy = duplicate_agent(caller_of(request), agent)
        messages.success(request, f"This is your private copy of {agent}.")
        return redirect(self.url_of(copy))

    @row_view("POST")
    def archive(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        save_agent(caller_of(request), agent, AgentChanges(archived=True))
        return redirect(self.url_of(agent))

    @row_view("POST")
    def restore(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        save_agent(caller_of(request), agent, AgentChanges(archived=False))
        messages.success(request, f"{agent} is restored.")
        return redirect(self.url_of(agent))

    @row_view("GET")
    def download(self, request: HttpRequest, agent: Agent) -> HttpResponse:
        agent.require_editor(caller_of(request))
        headers = saved_as(f"{agent.name}.yaml", "application/yaml")
        return HttpResponse(to_yaml(document_of(agent)), headers=headers)


def find_agents(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    agents = Agent.objects.visible_to(caller).as_shown_to(caller).filter(archived_at=None)
    return JsonResponse(matches_among(agents, request.GET.get("search", ""), "shown_summary"))


def find_skills(request: HttpRequest) -> HttpResponse:
    skills = Skill.objects.visible_to(caller_of(request))
    return JsonResponse(matches_among(skills, request.GET.get("search", ""), "description"))
