"""The pages for a source's grants, and for its connection."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters

from core.console import RowsAdmin, caller_of, row_view
from core.console.forms import show_refusal
from core.errors import AppError
from knowledge.catalog.models import Grant, Source
from knowledge.catalog.scope import ALL
from knowledge.catalog.sources import grants, services
from knowledge.catalog.sources.pages.inputs import CommaList, among, joined


class GrantForm(forms.ModelForm[Grant]):
    username = forms.CharField()
    every_capability = forms.BooleanField(required=False, label="All, and any that is added later")
    chosen = forms.MultipleChoiceField(required=False, widget=forms.CheckboxSelectMultiple)
    every_partition = forms.BooleanField(required=False, label="Every row, in all partitions")

    class Meta:
        model = Grant
        fields = ["max_queries", "max_rows", "expires_at"]
        widgets = {"expires_at": forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")}

    def __init__(self, data: QueryDict | None, source: Source, grant: Grant) -> None:
        super().__init__(data, instance=grant, label_suffix="")
        catalog = source.catalog
        self.fields["chosen"].choices = among(sorted(catalog.capabilities))  # type: ignore[attr-defined]
        self.fields["expires_at"].help_text = f"In {timezone.get_current_timezone_name()}."
        self.fields["username"].disabled = bool(grant.pk)
        self.initial = {
            **self.initial,
            "username": grant.user.username if grant.pk else "",
            "every_capability": grant.capabilities == ALL,
            "chosen": [] if grant.capabilities == ALL else grant.capabilities,
            "every_partition": grant.partitions == ALL,
        }
        self.partitions = sorted(catalog.partitions)
        for name in self.partitions:
            values = ALL if grant.partitions == ALL else grant.partitions.get(name)
            self.fields[f"in-{name}"] = CommaList(label=name, initial=values)

    def partition_inputs(self) -> list[forms.BoundField]:
        return [self[f"in-{name}"] for name in self.partitions]

    def terms(self) -> dict[str, Any]:
        typed = self.cleaned_data
        values = {name: typed[f"in-{name}"] for name in self.partitions}
        partitions = {name: ALL if each == [ALL] else each for name, each in values.items()}
        return {
            "capabilities": ALL if typed["every_capability"] else typed["chosen"],
            "partitions": ALL if typed["every_partition"] else partitions,
            **{key: typed[key] for key in self.Meta.fields},
        }


class AccessPages(RowsAdmin):
    @row_view("GET", "POST")
    def grant(self, request: HttpRequest, source: Source) -> HttpResponse:
        source.require_editor(caller := caller_of(request))
        username = request.GET.get("user", "")
        if "revoke" in request.POST:
            grants.revoke_grant(caller, source, username)
            messages.success(request, f"The grant to {username} is revoked.")
            return redirect(self.url_of(source))
        stored = grants.grant_of(caller, source, username) if username else Grant()
        form = GrantForm(request.POST or None, source, stored)
        if form.is_valid():
            try:
                grant, _ = grants.put_grant(
                    caller, source, form.cleaned_data["username"], form.terms()
                )
                messages.success(request, f"The grant to {grant.user.username} is saved.")
                return redirect(self.url_of(source))
            except AppError as error:
                show_refusal(form, error)
        context = {"form": form, "username": username}
        return self.page(request, "catalog/sources/grant.html", source, **context)

    @method_decorator(sensitive_post_parameters())
    @row_view("GET", "POST")
    def connect(self, request: HttpRequest, source: Source) -> HttpResponse:
        caller, refusal = caller_of(request), ""
        caller.require_admin("connect a source to a database")
        if request.method == "POST":
            url = None if "remove" in request.POST else request.POST.get("url", "")
            try:
                services.set_connection(caller, source, url)
                messages.success(request, "Connected." if url else "The connection is removed.")
                has_tables = any(each.is_outside for each in source.catalog.datasets)
                return redirect(
                    self.url_of(source, "tables" if url and not has_tables else "change")
                )
            except AppError as error:
                refusal = error.reason
        return self.page(request, "catalog/sources/connect.html", source, refusal=refusal)


def summary_of(grant: Grant, source_partitions: frozenset[str]) -> list[str]:
    def listed(names: Any) -> str:
        return "all" if names == ALL else joined(names) or "none"

    lines = [f"capabilities: {listed(grant.capabilities)}"]
    for name in sorted(source_partitions):
        values = ALL if grant.partitions == ALL else grant.partitions.get(name, [])
        lines.append(f"{name}: {listed(values)}")
    budgets = {"queries": grant.max_queries, "rows": grant.max_rows}
    return lines + [f"{most:,} {what}" for what, most in budgets.items() if most is not None]
