"""Lists of rows that pile up without end, and so are never counted whole."""

import re
from functools import cached_property
from typing import Any, ClassVar

from django.contrib.admin.views.main import PAGE_VAR
from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from core.console.reading import ReadOnlyAdmin

COUNTED_AHEAD = 500


class LogPages(Paginator):
    """Looks through the rows once, from one page to a little beyond it, and counts no further."""

    template_name = "console/log_pages.html"
    object_list: Any

    def __init__(self, rows: Any, per_page: int, asked: str) -> None:
        super().__init__(rows, per_page)
        self.number = int(asked) if re.fullmatch(r"[1-9][0-9]{0,8}", asked) else 1
        self._skipped = (self.number - 1) * per_page
        # From the top if that is near, so that a page past the end needs no second look.
        self._first_read = 0 if self._skipped <= COUNTED_AHEAD else self._skipped

    @cached_property
    def count(self) -> int:
        if self._keys:
            return self._skipped + len(self._keys[:COUNTED_AHEAD])
        if self._first_read == 0:
            return len(self._read)
        return int(self.object_list[: self._skipped].count())  # the page lies past the end

    @property
    def goes_on(self) -> bool:
        return len(self._keys) > COUNTED_AHEAD

    def page(self, number: Any) -> Page:
        if self.validate_number(number) != self.number:
            return super().page(number)
        return Page(self.object_list.filter(pk__in=self._keys[: self.per_page]), self.number, self)

    @cached_property
    def _keys(self) -> list[Any]:
        return self._read[self._skipped - self._first_read :]

    @cached_property
    def _read(self) -> list[Any]:
        keys = self.object_list.values_list("pk", flat=True)
        return list(keys[self._first_read : self._skipped + COUNTED_AHEAD + 1])


class LogAdmin(ReadOnlyAdmin):
    # What the foot of a list calls one row, and several, where the model's names would not do.
    counted_as: ClassVar[tuple[str, ...]] = ()

    show_full_result_count = False
    list_max_show_all = 0

    def get_paginator(self, request: HttpRequest, queryset: Any, per_page: int) -> LogPages:
        return LogPages(queryset, per_page, request.GET.get(PAGE_VAR, ""))

    def response_action(self, request: HttpRequest, queryset: Any) -> Any:
        """An action on "all" takes as many as the page said."""
        counted = self.get_paginator(request, queryset, self.list_per_page).count
        within = queryset.filter(pk__in=queryset.values("pk")[:counted])
        return super().response_action(request, within)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        if not changelist.multi_page:  # Django would look for them again
            changelist.result_list = changelist.paginator.page(1).object_list
        if changelist.paginator.goes_on:  # or the heading would give the count as exact
            changelist.full_result_count = changelist.result_count
        return changelist
