from decimal import Decimal
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.utils.http import url_has_allowed_host_and_scheme

from core.console import RowsAdmin, badge, caller_of, row_view
from core.console.filters import RelatedFilter
from core.money import money
from providers import probes, services
from providers.models import LanguageModel

PRICES = ["input_usd_per_million", "output_usd_per_million"]
CACHE_PRICES = ["cache_read_usd_per_million", "cache_write_usd_per_million"]


@admin.register(LanguageModel)
class Models(RowsAdmin):
    save_row = services.save_model
    delete_row = services.delete_model
    audit_kind = "model"
    when_empty = "An admin imports models on a provider's page, or adds one here by its API name."
    found_by = ("api_name", "provider__name")
    found_as = "{provider__name}:{api_name}"

    change_form_template = "providers/model.html"
    fieldsets = [
        (None, {"fields": ["provider", "api_name", "label", "kind", "dimensions", "enabled"]}),
        ("Prices", {"fields": PRICES + CACHE_PRICES}),
        ("What it takes", {"fields": ["takes_images", "max_tools", "context_tokens"]}),
    ]
    conditional_fields = {"dimensions": "kind == 'embedding'"}
    row_views = ("test",)
    list_display = ["api_name", "provider", "kind", "prices", "status"]
    list_filter = [("provider", RelatedFilter), "kind", "enabled"]
    list_select_related = ["provider"]
    search_fields = ["api_name", "label", "provider__name"]
    ordering = ["provider__name", "api_name"]
    actions = ["switch_on", "switch_off"]

    def get_list_display(self, request: HttpRequest) -> list[str]:
        return self.list_display + (["test_button"] if caller_of(request).is_admin else [])

    @row_view("POST")
    def test(self, request: HttpRequest, model: LanguageModel) -> HttpResponse:
        verdict = probes.try_model(caller_of(request), model)
        (messages.success if verdict.ok else messages.error)(request, verdict.message)
        came_from = request.headers.get("Referer", "")
        is_ours = url_has_allowed_host_and_scheme(came_from, request.get_host())
        return redirect(came_from if is_ours else self.url_of(model))

    @admin.action(description="Switch on selected models", permissions=["change"])
    def switch_on(self, request: HttpRequest, models: Any) -> None:
        self._switch(request, models, enabled=True)

    @admin.action(description="Switch off selected models", permissions=["change"])
    def switch_off(self, request: HttpRequest, models: Any) -> None:
        self._switch(request, models, enabled=False)

    def _switch(self, request: HttpRequest, models: Any, *, enabled: bool) -> None:
        for model in models:
            model.enabled = enabled
            services.save_model(caller_of(request), model)
        messages.success(request, f"They are switched {'on' if enabled else 'off'}.")

    @admin.display(description="per million tokens")
    def prices(self, model: LanguageModel) -> str:
        if not model.has_price:
            return badge("no known price", "warn")
        prices = [getattr(model, name) for name in PRICES]
        return (
            "{} in, {} out".format(*map(_price, prices)) if prices != [None, None] else "List price"
        )

    @admin.display(ordering="enabled")
    def status(self, model: LanguageModel) -> str:
        return badge("on", "good") if model.enabled else badge("switched off", "warn")

    @admin.display(description="")
    def test_button(self, model: LanguageModel) -> str:
        return render_to_string("providers/test_button.html", {"model": model})


def _price(usd: Decimal | None) -> str:
    return "list price" if usd is None else f"${money(usd)}"
