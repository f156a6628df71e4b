from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.template.response import TemplateResponse
from django.urls import path
from django.views.decorators.http import require_GET

from agentconsole.access.asking import QUESTIONS, who_reaches
from agents.models import Agent
from core.console import caller_of
from core.console.sections import row_section
from core.errors import AppError
from providers.tools.listing import listing_of, tools_in
from providers.tools.models import Server

EXAMPLES = {"agent": "Its name", "folder": "/hr/policies", "tool": "server.tool"}
PEOPLE_ON_A_PAGE = 100


@require_GET
def page(request: HttpRequest) -> HttpResponse:
    if not (caller := caller_of(request)).is_admin:
        raise PermissionDenied
    query = request.GET.dict()
    boxes = [(kind, query.get(kind, ""), EXAMPLES[kind]) for kind in QUESTIONS]
    context: dict[str, Any] = {"title": "Who can reach", "boxes": boxes}
    if query.keys() & QUESTIONS.keys():
        try:
            context["answer"] = answer = who_reaches(caller, query)
            context["page"] = Paginator(answer.people, PEOPLE_ON_A_PAGE).get_page(query.get("page"))
        except AppError as error:
            context["problem"] = error.reason
    return TemplateResponse(request, "access/page.html", admin.site.each_context(request) | context)


@row_section(Agent, Server)
def links(request: HttpRequest, row: Agent | Server) -> str:
    if not caller_of(request).is_admin:
        return ""
    if isinstance(row, Agent):
        return render_to_string("access/links.html", {"agent": row})
    return render_to_string(
        "access/links.html", {"server": row, "tools": tools_in(listing_of(row))}
    )


urlpatterns = [path("admin/access/", admin.site.admin_view(page), name="access")]
