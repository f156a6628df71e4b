from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse

from core.console import ReadOnlyAdmin, caller_of
from core.errors import AppError
from knowledge.search import services
from knowledge.search.models import Space
from providers.models import LanguageModel, ModelKind


@admin.register(Space)
class EmbeddingModelPage(ReadOnlyAdmin):
    """One page in place of a list: the active model, the next one, and the choice."""

    admins_only = True

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        self.get_queryset(request)  # refuses all but admins
        caller = caller_of(request)
        models = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.EMBEDDING)
        offered = {str(model): model for model in models.select_related("provider")}
        if request.method == "POST":
            try:
                services.choose_embedding_model(caller, models.named(request.POST.get("model", "")))
            except AppError as error:
                messages.error(request, error.reason)
            return redirect(self.url_of())
        progress = services.embedding_progress(caller)
        taken = {each.model for each in progress.values() if each}
        others = [name for name, model in offered.items() if model.enabled and name not in taken]
        context = {"title": "Embedding model", "others": others, **progress}
        return TemplateResponse(
            request, "search/embedding_model.html", self.admin_site.each_context(request) | context
        )

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        self.get_object(request, object_id)
        return self.changelist_view(request)
