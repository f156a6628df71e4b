"""The filters of the list of agents."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.console.filters import TypedFilter
from core.text import storable


class TagFilter(TypedFilter):
    title = parameter_name = "tag"

    def narrow(self, rows: Any, typed: str) -> Any:
        return rows.filter(shown_tags__contains=[typed])


class CategoryFilter(admin.ChoicesFieldListFilter):
    """By the category that the reader is shown, which may be the published one."""

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        wanted = [storable(category) for category in self.lookup_val or ()]
        return queryset.filter(shown_category__in=wanted) if wanted else queryset


class ArchivedFilter(admin.SimpleListFilter):
    title = parameter_name = "archived"
    horizontal = True

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Yes"), ("all", "Either")]

    def choices(self, changelist: Any) -> Iterator[Any]:
        unfiltered, *others = super().choices(changelist)
        return iter([{**unfiltered, "display": "No"}, *others])

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        if self.value() == "all":
            return queryset
        return queryset.filter(archived_at__isnull=self.value() != "yes")
