"""The agent page: an editor with a try-it chat, or only the chat for those who may not edit."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils.html import format_html_join
from django.utils.text import Truncator

from agents.admin.context import ContextPage
from agents.admin.filters import ArchivedFilter, CategoryFilter, TagFilter
from agents.admin.form import AgentForm
from agents.admin.history import versions_for
from agents.admin.history_pages import HistoryPages
from agents.admin.managing import ManagingViews, find_agents, find_skills
from agents.admin.tool_count import too_many_tools
from agents.history.timeline import standing_of
from agents.models import Agent, Category, Load
from agents.reachable import reachable_from
from agents.services import delete_agent, save_agent
from agents.services.contracts import action_targets
from agents.services.revisions import find_revision
from core.console import badge, caller_of
from core.console.sections import sections_of
from core.errors import AppError
from core.writes import configuring
from knowledge.services import folder_tree
from providers.tools.discovery import offered_tools
from providers.tools.models import Server


@admin.register(Agent)
class AgentAdmin(ContextPage, ManagingViews, HistoryPages):
    row_views = (*ManagingViews.row_views, *HistoryPages.row_views)
    authors_write = True
    delete_row = delete_agent
    when_empty = "An agent needs only a name, a prompt and a model. Add one, and try it at once."
    found_by = ("name",)
    when_deleted = "Its revisions go with it. Its runs, conversations and prompt versions stay."

    list_display = [
        "name",
        "about",
        "kind",
        "answers_with",
        "newest_revision",
        "owner",
        "status",
    ]
    list_filter = [TagFilter, ("category", CategoryFilter), "visibility", "enabled", ArchivedFilter]
    search_fields = ["name", "shown_summary", "shown_tags"]

    def get_queryset(self, request: HttpRequest) -> Any:
        caller = caller_of(request)
        agents = super().get_queryset(request).as_shown_to(caller, ["summary", "category", "tags"])
        agents = agents.select_related("config__model__provider", "owner", "organization")
        return agents.with_editable(caller).with_revision()

    @admin.display(description="summary")
    def about(self, agent: Any) -> str:
        return Truncator(agent.shown_summary).chars(60)

    @admin.display(description="category", ordering="shown_category")
    def kind(self, agent: Any) -> str:
        return Category(agent.shown_category).label

    @admin.display(description="model")
    def answers_with(self, agent: Any) -> str | None:
        return str(agent.config.model) if agent.editable else None

    @admin.display(description="revision")
    def newest_revision(self, agent: Any) -> int | None:
        return agent.revision if agent.editable else None

    def status(self, agent: Agent) -> str:
        badges = [badge(agent.organization if agent.visibility == "org" else agent.visibility)]
        if agent.is_default:
            badges.append(badge("default", "accent"))
        if agent.archived_at:
            badges.append(badge("archived", "warn"))
        elif not agent.enabled:
            badges.append(badge("switched off", "warn"))
        return format_html_join(" ", "{}", zip(badges))

    def changeform_view(
        self, request: HttpRequest, object_id: str | None = None, *args: Any, **options: Any
    ) -> HttpResponse:
        if request.method == "POST":
            return self._save(request, object_id)
        agent = self.get_object(request, object_id) if object_id else None
        if agent and not agent.editable:
            return self.page(request, "agents/use.html", agent, agent=agent)
        return self._editor(request, AgentForm(caller_of(request), agent))

    def _save(self, request: HttpRequest, object_id: str | None) -> HttpResponse:
        caller = caller_of(request)
        # Under the lock, so that nothing changes between looking for clashes and saving.
        with configuring(caller, request.POST.get("reason", "")):
            stored = self.get_object(request, object_id) if object_id else None
            if stored and not stored.editable:
                raise PermissionDenied
            form = AgentForm(caller, stored, request.POST)
            if form.is_valid() and stored:
                form.report_clashes()
            if form.errors:
                return self._editor(request, form)
            try:
                agent = save_agent(caller, stored, form.changes())
            except AppError as error:
                form.refuse(error)
                return self._editor(request, form)
        if stored is None:
            messages.success(request, f"{agent} is ready. Try it out.")
        is_visible = self.get_queryset(request).filter(id=agent.id).exists()
        return redirect(self.url_of(agent if is_visible else None))

    def _editor(self, request: HttpRequest, form: AgentForm) -> HttpResponse:
        shared = {
            "form": form,
            "loads": Load.choices,
            "action_targets": action_targets(caller_of(request)),
        }
        if (agent := form.agent) is None:
            return self.page(request, "agents/edit.html", None, title="New agent", **shared)
        newest = find_revision(agent, None)
        return self.page(
            request,
            "agents/edit.html",
            agent,
            agent=agent,
            draft=f"{agent.name}@draft",
            versions=versions_for(caller_of(request), agent),
            standing=standing_of(newest),
            publishing_sections=sections_of(request, newest),
            too_many_tools=too_many_tools(newest),
            reach=reachable_from(caller_of(request), agent),
            **shared,
        )

    def get_urls(self) -> list[URLPattern]:
        staff_only = self.admin_site.admin_view
        return [
            path("tools/<int:id>/", staff_only(_list_tools), name="agents_agent_tools"),
            path("find/", staff_only(find_agents), name="agents_agent_find"),
            path("find-skills/", staff_only(find_skills), name="agents_agent_find_skills"),
            path("folders/", staff_only(_list_folders), name="agents_agent_folders"),
            *super().get_urls(),
        ]


def _list_folders(request: HttpRequest) -> HttpResponse:
    """What the folder picker offers."""
    tree = folder_tree(caller_of(request))
    return JsonResponse({"paths": [branch.path for branch in tree if branch.documents]})


def _list_tools(request: HttpRequest, id: int) -> HttpResponse:
    """What the allowlist picker offers."""
    caller = caller_of(request)
    server = get_object_or_404(Server.objects.visible_to(caller), id=id)
    try:
        tools = offered_tools(caller, server)
    except AppError as error:
        return JsonResponse({"error": error.as_json()}, status=error.status)
    return JsonResponse({"tools": [{"name": t.name, "description": t.description} for t in tools]})
