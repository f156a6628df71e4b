import json
from datetime import datetime, time
from typing import Any, NamedTuple

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.text import Truncator
from django.views.decorators.http import require_GET

from core.accounts.audit_export import export_entries
from core.accounts.models import AuditEntry
from core.console import badge, caller_of, moment
from core.console.cells import Tone
from core.console.filters import TypedFilter, ValuesFilter
from core.console.logs import LogAdmin
from core.indexed import distinct_values

TONES: dict[str, Tone] = {"create": "good", "update": "accent", "delete": "bad", "read": "plain"}
MASKED = ["hidden", "hidden"]


class Change(NamedTuple):
    column: str
    before: str
    after: str
    is_masked: bool

    def __str__(self) -> str:
        if self.is_masked:
            return f"{self.column} changed"
        before, after = (Truncator(text or "empty").chars(32) for text in (self.before, self.after))
        return f"{self.column}: {before} → {after}"


def changes_of(entry: AuditEntry) -> list[Change]:
    changes = [
        Change(_label(column), _text(before), _text(after), [before, after] == MASKED)
        for column, (before, after) in sorted(entry.changes.items())
    ]
    return [change for change in changes if change.before or change.after]


def _label(column: str) -> str:
    return column.removesuffix("_id").replace("_", " ")


def _text(value: Any) -> str:
    match value:
        case None | str():
            return value or ""
        case bool():
            return "yes" if value else "no"
    return json.dumps(value, ensure_ascii=False)


class DayFilter(TypedFilter):
    """By the reader's own time zone."""

    input_type = "date"
    lookup, edge = "", time.min

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        try:
            return super().queryset(request, queryset)
        except forms.ValidationError:
            messages.error(request, f"Write the {self.title} as 2026-03-31.")
            return queryset.none()

    def narrow(self, rows: Any, typed: str) -> Any:
        day = forms.DateField(input_formats=["%Y-%m-%d"]).clean(typed)
        return rows.filter(**{self.lookup: timezone.make_aware(datetime.combine(day, self.edge))})


class FirstDay(DayFilter):
    title, parameter_name, lookup = "first day", "first_day", "created_at__gte"


class LastDay(DayFilter):
    title, parameter_name, lookup = "last day", "last_day", "created_at__lte"
    edge = time.max


class KindFilter(ValuesFilter):
    title = parameter_name = "kind"

    def values(self) -> list[str]:
        return distinct_values(AuditEntry, "kind")


class ActorFilter(TypedFilter):
    title = parameter_name = "actor"

    def narrow(self, rows: Any, typed: str) -> Any:
        return rows.filter(actor=typed)


@admin.register(AuditEntry)
class AuditLog(LogAdmin):
    admins_only = True
    when_empty = "Change any setting, and it is recorded here."

    list_display = ["when", "who", "did", "kind", "subject", "summary"]
    list_filter = [FirstDay, LastDay, "action", KindFilter, ActorFilter]
    list_before_template = "accounts/audit_export.html"
    list_lookups = ("subject_id",)
    search_fields = ["searched"]
    search_help_text = "Who, what, or a value"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).searchable()

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_GET(self.export))
        return [path("export/", view, name="accounts_auditentry_export"), *super().get_urls()]

    def export(self, request: HttpRequest) -> Any:
        try:
            entries = self.get_changelist_instance(request).queryset
        except IncorrectLookupParameters:
            return redirect(self.url_of())
        return export_entries(caller_of(request), entries, request.GET.urlencode())

    def change_view(self, request: HttpRequest, object_id: str, **options: Any) -> HttpResponse:
        entry = self.get_object(request, object_id)
        context = {"changes": changes_of(entry), "who": self.who(entry), "did": self.did(entry)}
        return self.page(request, "accounts/audit_entry.html", entry, **context)

    @admin.display(ordering="id")
    def when(self, entry: AuditEntry) -> str:
        return moment(entry.created_at)

    @admin.display(ordering="actor")
    def who(self, entry: AuditEntry) -> str:
        return entry.actor or badge("SQL or command line")

    @admin.display(description="action", ordering="action")
    def did(self, entry: AuditEntry) -> str:
        return badge(entry.action, TONES[entry.action])

    @admin.display(description="changes")
    def summary(self, entry: AuditEntry) -> str:
        if entry.action != AuditEntry.Action.UPDATE:
            return ""
        return Truncator("; ".join(map(str, changes_of(entry)))).chars(120)
