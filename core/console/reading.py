"""Lists and pages of the rows that are `visible_to` the caller."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.contrib.admin.utils import quote
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_http_methods
from unfold.admin import ModelAdmin

from core.console.access import caller_of
from core.console.cells import moment
from core.console.sections import sections_of
from core.console.tables import checkbox_of
from core.errors import AppError, Forbidden

RowView = Callable[[Any, HttpRequest, Any], HttpResponse]


def row_view(*methods: str) -> Callable[[RowView], RowView]:
    """Serves a method named in `row_views` at ID/NAME/, and hands it the row."""

    def decorate(view: RowView) -> RowView:
        @wraps(view)
        def serve(self: "ReadOnlyAdmin", request: HttpRequest, object_id: str) -> HttpResponse:
            row = self.get_object(request, object_id)
            try:
                return require_http_methods(methods)(view.__get__(self))(request, row)
            except Forbidden as error:
                raise PermissionDenied(error.message) from error
            except AppError as error:
                messages.error(request, error.message)
                return redirect(self.url_of(row))

        return serve

    return decorate


class ReadOnlyAdmin(ModelAdmin):
    admins_only: ClassVar[bool] = False
    # What an empty list says: what these rows are, and what to do next.
    when_empty: ClassVar[str] = ""
    # Its heading, for a list that hides rows by default, where "No … yet" would be untrue.
    empty_title: ClassVar[str] = ""
    # Lookups that links may put in a list's query string, besides those of `list_filter`.
    list_lookups: ClassVar[tuple[str, ...]] = ()
    row_views: ClassVar[tuple[str, ...]] = ()
    # The columns that the search box looks in, and what it calls a row. "id" is for a UUID.
    found_by: ClassVar[tuple[str, ...]] = ()
    found_as: ClassVar[str] = "{name}"

    actions: Any = None
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    empty_value_display = "—"

    def get_queryset(self, request: HttpRequest) -> Any:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return super().get_queryset(request).visible_to(caller_of(request))

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> Any:
        if (row := super().get_object(request, object_id, from_field)) is None:
            raise Http404
        return row

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        """Django allows any column, by which a hidden one could be read a letter at a time."""
        allowed = set(self.list_lookups)
        for entry in self.get_list_filter(request):
            name = entry[0] if isinstance(entry, tuple | list) else entry
            name = getattr(name, "parameter_name", name)
            endings = ("", "__exact", "__id__exact", "__isnull", "__gte", "__lt")
            allowed |= {f"{name}{ending}" for ending in endings}
        return lookup in allowed

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        caller = caller_of(request)
        return caller.is_admin if self.admins_only else caller.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = self.opts.verbose_name_plural.capitalize()
        return super().changelist_view(request, {"title": title, **(extra_context or {})})

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        if not (changelist.query or changelist.get_filters_params()):
            changelist.full_result_count = changelist.result_count  # or it offers to "Show all"
        return changelist

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        raise Http404  # The audit log is the history.

    def get_urls(self) -> list[URLPattern]:
        return [
            path(
                f"<str:object_id>/{name.replace('_', '-')}/",
                self.admin_site.admin_view(getattr(self, name)),
                name=f"{self.opts.app_label}_{self.opts.model_name}_{name}",
            )
            for name in self.row_views
        ] + super().get_urls()

    def url_of(self, row: Any = None, view: str = "change") -> str:
        """A row's page, or with no row the list."""
        stem = f"admin:{self.opts.app_label}_{self.opts.model_name}"
        if row is None:
            return reverse(f"{stem}_changelist")
        return reverse(f"{stem}_{view}", args=[quote(row.pk)])

    def page(self, request: HttpRequest, template: str, row: Any, **context: Any) -> HttpResponse:
        """A page of one's own about `row`, inside the console's frame."""
        frame = {"opts": self.opts, "original": row, "title": str(row)}
        frame["sections"] = sections_of(request, row)
        return TemplateResponse(
            request, template, self.admin_site.each_context(request) | frame | context
        )

    @admin.display(description=ModelAdmin.action_checkbox.short_description)
    def action_checkbox(self, obj: Any) -> str:
        return checkbox_of(obj)

    @admin.display(description="added", ordering="created_at")
    def added(self, row: Any) -> str:
        return moment(row.created_at)
