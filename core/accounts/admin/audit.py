import json
from typing import Any, NamedTuple

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.text import Truncator

from core.accounts.models import AuditEntry
from core.console import ReadOnlyAdmin, badge, moment
from core.console.cells import Tone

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


@admin.register(AuditEntry)
class AuditLog(ReadOnlyAdmin):
    admins_only = True
    when_empty = "Change any setting, and it is recorded here."

    list_display = ["when", "who", "did", "kind", "subject", "summary"]
    list_filter = ["action", "kind", "actor"]
    list_lookups = ("subject_id",)
    search_fields = ["subject", "actor"]
    show_full_result_count = False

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
