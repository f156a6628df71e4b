"""The page that says what an agent's model will see."""

from typing import Any

from asgiref.sync import async_to_sync
from django import forms
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path

from agents.runs.preview import preview_turn
from core.console import ReadOnlyAdmin, caller_of
from core.console.forms import show_refusal
from core.errors import AppError


class PreviewForm(forms.Form):
    message = forms.CharField(
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text="Optional. It decides which skills match and which passages are found.",
    )
    revision = forms.IntegerField(
        required=False, min_value=1, widget=forms.NumberInput({"placeholder": "Newest"})
    )


class ContextPage(ReadOnlyAdmin):
    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.context_view)
        route = path("<str:object_id>/context/", view, name="agents_agent_context")
        return [route, *super().get_urls()]

    def context_view(self, request: HttpRequest, object_id: str) -> HttpResponse:
        agent = self.get_object(request, object_id)
        if not agent.editable:
            raise PermissionDenied
        form = PreviewForm(request.POST if request.method == "POST" else request.GET)
        shown: dict[str, Any] = {}
        if form.is_valid():
            try:
                preview = async_to_sync(preview_turn)(
                    caller_of(request), agent.name, **form.cleaned_data
                )
            except AppError as error:
                show_refusal(form, error)
            else:
                sections = [
                    ("Tools", "Offered with every request.", preview.tools),
                    ("System prompt", "The same on every turn, for caching.", preview.system),
                    ("The new message", "Later turns replay only what was said.", preview.message),
                ]
                shown = {"preview": preview, "sections": sections}
        return self.page(request, "agents/context.html", agent, agent=agent, form=form, **shown)
