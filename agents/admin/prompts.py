from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from agents.admin.history import with_openings
from agents.models import Prompt
from core.console import caller_of
from core.console.logs import LogAdmin


@admin.register(Prompt)
class PromptAdmin(LogAdmin):
    when_empty = "Add an agent, and every version of its prompt is kept here."

    list_display = ["__str__", "begins", "author", "added"]
    list_lookups = ("name",)
    list_select_related = ["author"]
    search_fields = ["name", "body"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return with_openings(super().get_queryset(request))

    def begins(self, prompt: Any) -> str:
        return Truncator(prompt.opening).chars(90)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        prompt = self.get_object(request, object_id)
        if request.method == "POST":
            raise PermissionDenied
        agents = prompt.agents.editable_by(caller_of(request))
        return self.page(request, "agents/prompt.html", prompt, prompt=prompt, agents=agents)
