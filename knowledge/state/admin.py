from typing import Any

from django import forms
from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import filesizeformat
from django.urls import URLPattern, path
from unfold.widgets import UnfoldAdminTextInputWidget

from core.console import RowForm, RowsAdmin, caller_of, row_view
from core.errors import AppError
from knowledge.state import keeper, services
from knowledge.state.block import Budget
from knowledge.state.models import InstallationBudget, Namespace


class NamespaceForm(RowForm):
    aliases = {"shared_with": "authors"}
    authors = forms.CharField(
        label="Shared with",
        required=False,
        widget=UnfoldAdminTextInputWidget,
        help_text="The usernames of other authors whose agents may read and write it.",
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk:
            self.initial["authors"] = _shares_of(self.instance)

    def clean(self) -> None:
        super().clean()
        typed = self.cleaned_data.get("authors", "")
        self.cleaned_data["shared_with"] = typed.replace(",", " ").replace(";", " ").split()


class BudgetForm(forms.ModelForm[InstallationBudget]):
    class Meta:
        model = InstallationBudget
        fields = ["views", "rows", "chars"]
        labels = {"rows": "Rows of each view", "chars": "Characters in all"}
        help_texts = dict.fromkeys(fields, "")
        widgets = {key: forms.NumberInput({"placeholder": n}) for key, n in vars(Budget()).items()}


@admin.register(Namespace)
class NamespaceAdmin(RowsAdmin):
    authors_write = True
    save_row = services.save_namespace
    delete_row = services.delete_namespace
    service_fields = ("shared_with",)
    audit_kind = "namespace"
    when_empty = (
        "A namespace holds the SQL tables that an agent keeps for itself. Name one in an agent's "
        "Memory panel, and it appears here."
    )
    when_deleted = "Its tables and views are dropped, with all their rows."
    row_views = ("export", "reset")

    actions = None  # if deleting several failed halfway, no rollback would bring the tables back
    form = NamespaceForm
    change_form_template = "state/namespace.html"
    list_before_template = "state/installation.html"
    list_display = ["name", "size", "owned_by", "shares", "added"]
    search_fields = ["name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).select_related("owner").prefetch_related("shared_with")

    def get_fields(self, request: HttpRequest, obj: Namespace | None = None) -> list[str]:
        if obj is None:
            return ["name", "organization", "authors"]
        if not self.has_change_permission(request, obj):
            return ["owned_by", "shares"]
        return ["organization", "authors", *(["owner"] if caller_of(request).is_admin else [])]

    def size(self, namespace: Any) -> str | None:
        return None if namespace.bytes is None else filesizeformat(namespace.bytes)

    @admin.display(description="owner", ordering="owner__username")
    def owned_by(self, namespace: Namespace) -> str:
        return namespace.owner.username

    @admin.display(description="shared with")
    def shares(self, namespace: Namespace) -> str:
        return _shares_of(namespace) or self.empty_value_display

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        budget = Budget().under(services.stored_budget())
        shown = {"title": "State", "availability": keeper.availability(), "budget": budget}
        return super().changelist_view(request, shown)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        listed = changelist.result_list
        sizes = keeper.bytes_in(listed) if listed and keeper.availability().is_on else {}
        for namespace in listed:
            namespace.bytes = sizes.get(namespace)
        return changelist

    def context_of(self, request: HttpRequest, row: Namespace) -> dict[str, Any]:
        if not (availability := keeper.availability()).is_on:
            return {"availability": availability}
        try:
            return {"holdings": services.holdings_of(caller_of(request), row)}
        except AppError as error:
            return {"problem": error.message}

    def get_urls(self) -> list[URLPattern]:
        budget = self.admin_site.admin_view(self.budget_view)
        return [path("budget/", budget, name="state_namespace_budget"), *super().get_urls()]

    def budget_view(self, request: HttpRequest) -> HttpResponse:
        if not (caller := caller_of(request)).is_admin:
            raise PermissionDenied
        posted = request.POST if request.method == "POST" else None
        form = BudgetForm(posted, instance=services.stored_budget(), label_suffix="")
        if form.is_valid():
            services.set_budget(caller, **form.cleaned_data)
            return redirect(self.url_of())
        return self.page(request, "state/budget.html", None, title="State budget", form=form)

    @row_view("GET")
    def export(self, request: HttpRequest, namespace: Namespace) -> Any:
        return services.csv_of(caller_of(request), namespace, request.GET.get("relation", ""))

    @row_view("GET", "POST")
    def reset(self, request: HttpRequest, namespace: Namespace) -> HttpResponse:
        if request.method == "GET":
            namespace.require_editor(caller_of(request))
            return self.page(request, "state/reset.html", namespace)
        services.reset_namespace(caller_of(request), namespace)
        messages.success(request, f"{namespace} is empty again.")
        return redirect(self.url_of(namespace))


def _shares_of(namespace: Namespace) -> str:
    return ", ".join(sorted(person.username for person in namespace.shared_with.all()))
