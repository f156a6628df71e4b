"""The pages that change a source's catalog: a dataset's form, its tables, and the whole as YAML."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from core.console import RowsAdmin, caller_of, row_view
from core.errors import AppError, Conflict, NotFound
from core.written import Written
from core.yaml_writing import to_yaml
from knowledge.catalog.drafting import services as drafting
from knowledge.catalog.drafting.from_tables import key_column
from knowledge.catalog.models import Source
from knowledge.catalog.sources import services
from knowledge.catalog.sources.pages.dataset_form import DatasetForm, paths_from
from knowledge.catalog.storage.changing import WouldLose
from knowledge.catalog.storage.rows import row_counts

NEW_DATASET = {"fields": [{"name": "id", "kind": "id"}]}


class DatasetPages(RowsAdmin):
    @row_view("GET", "POST")
    def dataset(self, request: HttpRequest, source: Source) -> HttpResponse:
        source.require_editor(caller := caller_of(request))
        name, catalog, loss = request.GET.get("name", ""), source.catalog, None
        stored = services.dataset_named(source, name).as_document() if name else NEW_DATASET
        form = DatasetForm(request.POST or None, stored)
        names = [each.name for each in catalog.datasets]
        if form.is_bound and form.is_valid():
            try:
                services.put_dataset(
                    caller, source, form.as_document(), replacing=name, **_saving(request)
                )
                return self._saved(request, source)
            except WouldLose as error:
                loss = error
            except AppError as error:
                form.show(error, names.index(name) if name else len(names))
        context = {"form": form, "names": names, "paths": paths_from(catalog, name)}
        context |= _carried(request, source, loss)
        return self.page(request, "catalog/sources/dataset.html", source, name=name, **context)

    @row_view("GET", "POST")
    def remove_dataset(self, request: HttpRequest, source: Source) -> HttpResponse:
        source.require_editor(caller := caller_of(request))
        dataset = services.dataset_named(source, request.GET.get("name", ""))
        if request.method == "POST":
            services.remove_dataset(caller, source, dataset)
            messages.success(request, f"{dataset.name} is removed.")
            return redirect(self.url_of(source))
        context = {"dataset": dataset, "rows": row_counts(source.spec)[dataset.name]}
        return self.page(request, "catalog/sources/remove.html", source, **context)

    @row_view("GET", "POST")
    def tables(self, request: HttpRequest, source: Source) -> HttpResponse:
        caller, catalog = caller_of(request), source.catalog
        if chosen := request.POST.getlist("table"):
            drafts = drafting.draft_from_tables(caller, source, chosen)
            document = catalog.with_datasets(drafts).as_document()
            services.save_source(caller, source.name, document, expected_version=source.version)
            added = f"{len(drafts)} dataset{pluralize(drafts)}"
            messages.success(request, f"Added {added}. Say which fields are money, and in what.")
            return redirect(self.url_of(source))
        mapped = {(each.table_schema, each.table) for each in catalog.datasets}
        tables = [
            {
                "table": each,
                "is_mapped": (each.schema, each.name) in mapped,
                "key": key_column(each),
            }
            for each in drafting.outside_tables(caller, source)
        ]
        return self.page(request, "catalog/sources/tables.html", source, tables=tables)

    @row_view("GET", "POST")
    def document(self, request: HttpRequest, source: Source) -> HttpResponse:
        source.require_editor(caller := caller_of(request))
        refusal, loss = "", None
        text = request.POST.get("text") or _yaml_of(source, request.GET.get("version", ""))
        if request.method == "POST":
            written = Written(request.POST.get("text", "").encode(), is_json=False)
            try:
                document = written.parse()
                with written.naming_lines():
                    services.save_source(caller, source.name, document, **_saving(request))
                return self._saved(request, source)
            except WouldLose as error:
                loss = error
            except AppError as error:
                refusal = error.message
        versions = source.versions.defer("definition")[:30]
        context = {"text": text, "refusal": refusal, "versions": versions}
        context |= _carried(request, source, loss)
        return self.page(request, "catalog/sources/document.html", source, **context)

    def _saved(self, request: HttpRequest, source: Source) -> HttpResponse:
        messages.success(request, "The catalog is saved.")
        return redirect(self.url_of(source))


def _yaml_of(source: Source, number: str) -> str:
    if number:
        if not (number.isdecimal() and (version := source.versions.filter(number=number).first())):
            raise NotFound(f"{source} has no such version.")
        source = Source(definition=version.definition)
    return to_yaml(source.catalog.as_document())


def _saving(request: HttpRequest) -> dict[str, Any]:
    if not (version := request.POST.get("version", "")).isdecimal():
        raise Conflict("The form is not whole. Open it again.")
    return {"expected_version": int(version), "discard": request.POST.getlist("discard")}


def _carried(request: HttpRequest, source: Source, loss: WouldLose | None) -> dict[str, Any]:
    """What a refused form sends again: the version that was opened, and the losses agreed to."""
    return {
        "version": request.POST.get("version", source.version),
        "discarded": request.POST.getlist("discard"),
        "loss": loss,
    }
