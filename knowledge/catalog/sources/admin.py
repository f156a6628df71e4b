from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from unfold.widgets import UnfoldAdminSelectWidget, UnfoldAdminTextInputWidget

from core.accounts.caller import Caller
from core.console import RowForm, caller_of
from core.console.choosing import LongSelect
from core.errors import AppError
from knowledge.catalog.access import scope_for
from knowledge.catalog.definition.catalog import WEEKDAYS
from knowledge.catalog.definition.checks import time_zones
from knowledge.catalog.models import Source
from knowledge.catalog.retrieval.pages import SearchPages
from knowledge.catalog.sources import services
from knowledge.catalog.sources.pages.access import AccessPages, summary_of
from knowledge.catalog.sources.pages.datasets import DatasetPages
from knowledge.catalog.sources.pages.inputs import among
from knowledge.catalog.sources.pages.uploads import UploadPages
from knowledge.catalog.storage.rows import row_counts

SETTINGS = ("description", "timezone", "week_start")


class SourceForm(RowForm):
    description = forms.CharField(required=False, widget=UnfoldAdminTextInputWidget)
    timezone = forms.ChoiceField(
        label="Time zone",
        choices=lambda: among(time_zones()),
        widget=LongSelect,
        help_text="Days, weeks and months begin by its clock.",
    )
    week_start = forms.ChoiceField(
        label="Weeks start on",
        choices=[(day, day.capitalize()) for day in WEEKDAYS],
        widget=UnfoldAdminSelectWidget,
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial |= self.instance.catalog.model_dump(include=set(SETTINGS))


def _save(caller: Caller, source: Source, **settings: str) -> None:
    services.save_sharing(caller, source)
    catalog = services.checked_catalog(source, source.definition | settings)
    services.write_catalog(caller, source, catalog)


@admin.register(Source)
class SourceAdmin(DatasetPages, UploadPages, AccessPages, SearchPages):
    authors_write = True
    save_row = _save
    delete_row = services.delete_source
    service_fields = SETTINGS
    audit_kind = "source"
    when_empty = (
        "A source is business data that agents may query. Add one, then give it a spreadsheet, "
        "or tables from a PostgreSQL database."
    )
    found_by = ("name",)
    when_deleted = "The rows that are stored here go with it. An outside database is not touched."
    row_views = (
        *("dataset", "remove_dataset", "tables", "document"),
        *("upload", "preview", "grant", "connect", "try_search"),
    )

    form = SourceForm
    change_form_template = "catalog/sources/source.html"
    list_display = ["name", "about", "owned_by", "added"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("owner")

    def get_fields(self, request: HttpRequest, obj: Source | None = None) -> list[str]:
        if obj is None:
            return ["name", *SETTINGS, "organization"]
        if not self.has_change_permission(request, obj):
            return ["about", "owned_by"]
        return [*SETTINGS, "organization", *(["owner"] if caller_of(request).is_admin else [])]

    @admin.display(description="description")
    def about(self, source: Source) -> str | None:
        return source.definition.get("description") or self.empty_value_display

    @admin.display(description="owner", ordering="owner__username")
    def owned_by(self, source: Source) -> str:
        return source.owner.username

    def context_of(self, request: HttpRequest, row: Source) -> dict[str, Any]:
        if not self.has_change_permission(request, row):
            try:
                seen = scope_for(caller_of(request), row).datasets()
            except AppError:  # the grant has just ended
                seen = []
            return {"datasets": [(dataset, None) for dataset in seen]}
        spec = row.spec
        grants = row.grants.select_related("user").order_by("user__username")
        return {
            "datasets": list(zip(spec.catalog.datasets, row_counts(spec).values(), strict=True)),
            "grants": [(grant, summary_of(grant, spec.catalog.partitions)) for grant in grants],
        }
