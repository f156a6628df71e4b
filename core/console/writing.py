"""Pages that also write, through the services that the REST API uses too."""

from collections.abc import Callable
from copy import copy
from typing import Any, ClassVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from core.console.access import caller_of
from core.console.forms import RowForm
from core.console.reading import ReadOnlyAdmin
from core.console.sections import buttons_of, sections_of
from core.errors import AppError
from core.writes import configuring


class RowsAdmin(ReadOnlyAdmin):
    """A service takes the caller, the row, and each of `service_fields` as a keyword."""

    save_row: ClassVar[Callable[..., Any]]
    delete_row: ClassVar[Callable[..., Any]]
    service_fields: ClassVar[tuple[str, ...]] = ()
    # Then a row that has an owner is theirs to change only if it is `editable_by` them.
    authors_write: ClassVar[bool] = False
    # The `kind` that the audit log files these rows under.
    audit_kind: ClassVar[str] = ""
    # What else a person should know before they delete one.
    when_deleted: ClassVar[str] = ""

    form = RowForm
    actions: Any = ()
    change_form_template = "console/change_form.html"
    delete_confirmation_template = "console/delete.html"
    delete_selected_confirmation_template = "console/delete.html"

    def has_add_permission(self, request: HttpRequest) -> bool:
        caller = caller_of(request)
        return caller.is_staff if self.authors_write else caller.is_admin

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        caller, rows = caller_of(request), self.model._default_manager
        if caller.is_admin or not (self.authors_write and caller.is_staff):
            return caller.is_admin
        if obj is None or not hasattr(rows, "editable_by"):
            return True
        return rows.editable_by(caller).filter(pk=obj.pk).exists()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_change_permission(request, obj)

    # Saving

    def get_form(self, request: HttpRequest, obj: Any = None, **options: Any) -> Any:
        form = super().get_form(request, obj, **options)  # a new class each time
        form.caller, form.refusal = caller_of(request), getattr(request, "refusal", None)
        return form

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **options)
        if field and db_field.is_relation:  # without Django's buttons that open pop-ups
            field.widget = getattr(field.widget, "widget", field.widget)
        return field

    @method_decorator(sensitive_post_parameters())
    def changeform_view(self, request: HttpRequest, *args: Any, **options: Any) -> HttpResponse:
        if request.method == "POST":
            try:
                with configuring(caller_of(request)):
                    return super().changeform_view(request, *args, **options)
            except AppError as error:
                # All is rolled back. The form is now built again, and fails with this error.
                request.refusal = error  # type: ignore[attr-defined]
        return super().changeform_view(request, *args, **options)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        others = {name: form.cleaned_data[name] for name in self.service_fields}
        type(self).save_row(caller_of(request), obj, **others)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """An inline's rows go through the services of their own page."""
        for formset in formsets:
            page = self.admin_site.get_model_admin(formset.model)
            changed = formset.save(commit=False)
            page.delete_queryset(request, formset.deleted_objects)
            for row in changed:
                type(page).save_row(caller_of(request), row)

    def response_post_save_change(self, request: HttpRequest, obj: Any) -> HttpResponse:
        """Saving stays on the row's page, which has the next step: import, test, make a link."""
        is_visible = self.get_queryset(request).filter(pk=obj.pk).exists()
        return redirect(self.url_of(obj if is_visible else None))

    response_post_save_add = response_post_save_change

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        context |= {"show_save_and_continue": False, "show_save_and_add_another": False}
        if row := options.get("obj"):
            # A refused form has left its values on its row, and the heading must not show them.
            stored = self.get_object(request, str(row.pk)) if request.method == "POST" else row
            context |= {"original": stored, **self.context_of(request, stored)}
            context["sections"] = sections_of(request, stored)
            context["row_buttons"] = buttons_of(request, stored)
            if hasattr(self, "conditional_fields") and not self.has_change_permission(request, row):
                # Unfold's conditions read the form's inputs, and throw on a page that has none.
                unconditional = context["adminform"].model_admin = copy(self)
                unconditional.conditional_fields = {}
        return super().render_change_form(request, context, **options)

    def context_of(self, request: HttpRequest, row: Any) -> dict[str, Any]:
        """What a row's `change_form_template` needs besides the form."""
        return {}

    # Deleting, and other actions on a list

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        context = {"when_deleted": self.when_deleted, **(extra_context or {})}
        try:
            return super().delete_view(request, object_id, context)
        except AppError as error:
            messages.error(request, error.message)
            return redirect(self.url_of(self.get_object(request, object_id)))

    def response_action(self, request: HttpRequest, queryset: Any) -> Any:
        try:
            with configuring(caller_of(request)):
                response = super().response_action(request, queryset)
        except AppError as error:
            messages.error(request, f"{error.message} Nothing was changed.")
            return redirect(request.get_full_path())
        if isinstance(response, TemplateResponse) and response.context_data:
            response.context_data["when_deleted"] = self.when_deleted
        return response

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Only the rows themselves: the caller may not be allowed to see what refers to them."""
        return [str(row) for row in objs], {}, set(), []

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        type(self).delete_row(caller_of(request), obj)

    def delete_queryset(self, request: HttpRequest, queryset: Any) -> None:
        for row in queryset:
            self.delete_model(request, row)

    def _leave_to_the_audit_log(self, *args: Any) -> None:
        """Triggers record every change, so Django's own log stays empty."""

    log_addition = log_change = log_deletions = _leave_to_the_audit_log
