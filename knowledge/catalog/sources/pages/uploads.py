"""The page that takes a file, for a dataset or as a new one."""

from dataclasses import dataclass, replace
from typing import IO, Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize

from core.console import RowsAdmin, caller_of, row_view
from core.errors import AppError, Invalid
from core.parsing import parse_as
from knowledge.catalog.definition import Dataset, Kind
from knowledge.catalog.definition.checks import time_zones
from knowledge.catalog.definition.fields import LISTS
from knowledge.catalog.drafting.services import draft_from_file
from knowledge.catalog.models import Source
from knowledge.catalog.sources import services
from knowledge.catalog.sources.pages.dataset_form import FieldRow
from knowledge.catalog.sources.pages.inputs import among, filled
from knowledge.catalog.storage.rows import row_counts
from knowledge.catalog.uploads import loading
from knowledge.catalog.uploads.converting import FileOptions
from knowledge.catalog.uploads.matching import WhichSheet

OFFERED_KINDS = [kind for kind in Kind if kind not in (*LISTS, Kind.PERIOD)]


class DraftedField(FieldRow):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["kind"].choices = among(OFFERED_KINDS)  # type: ignore[attr-defined]


@dataclass
class Draft:
    """What the file suggests, under what the person has changed since."""

    suggested: Dataset
    sheet: str
    sheets: list[str]
    name: str
    rows: list[DraftedField]

    def dataset(self, source: Source) -> Dataset:
        if any(row.errors for row in self.rows):
            raise Invalid("Each field needs a name and a kind.")
        fields, renamed = [], {}
        for row, field in zip(self.rows, self.suggested.fields, strict=True):
            chosen = row.as_document() if row.is_bound else field.as_document()
            if chosen["name"] != field.name:
                chosen["column"] = field.column or field.name
            fields.append(
                filled(chosen | {"column": chosen.get("column", field.column), "was": ""})
            )
            if chosen["kind"] == Kind.ID:
                renamed[field.name] = chosen["name"]
        known = {self.name, *(each.name for each in source.catalog.datasets)}
        edges = [
            edge.as_document() | {"field": renamed[edge.field]}
            for edge in self.suggested.edges
            if edge.field in renamed and edge.target in known
        ]
        key = renamed.get(self.suggested.key or "id")
        document = {"name": self.name, "fields": fields, "edges": edges}
        dataset = parse_as(Dataset, document | {"key": None if key == "id" else key})
        services.checked_catalog(source, source.catalog.with_datasets([dataset]).as_document())
        return dataset


class UploadPages(RowsAdmin):
    @row_view("GET", "POST")
    def upload(self, request: HttpRequest, source: Source) -> HttpResponse:
        """A refusal is answered to the page's script, so that the file stays chosen."""
        source.require_editor(caller := caller_of(request))
        if name := request.GET.get("dataset", ""):
            services.dataset_named(source, name)
        if request.method == "GET":
            context = {"name": name, "max_bytes": loading.MAX_FILE_BYTES, "zones": time_zones()}
            context["present"] = row_counts(source.spec).get(name)
            return self.page(request, "catalog/sources/upload.html", source, **context)
        try:
            file, options = _file(request), _options(request)
            if name:
                instead = "replace" in request.POST
                reading = loading.load_rows(caller, source, name, file, options, replace=instead)
            else:
                draft = _draft(request, source)
                name, options = draft.name, replace(options, sheet=draft.sheet)
                dataset = draft.dataset(source)
                reading = loading.load_new_dataset(caller, source, dataset, file, options)
        except AppError as error:
            return JsonResponse({"refusal": error.reason}, status=error.status)
        messages.success(
            request, f"Loaded {reading.rows:,} row{pluralize(reading.rows)} into {name}."
        )
        return JsonResponse({"next": self.url_of(source)})

    @row_view("POST")
    def preview(self, request: HttpRequest, source: Source) -> HttpResponse:
        """A part of the upload page. The file stays in the browser until it is loaded."""
        source.require_editor(caller := caller_of(request))
        context: dict[str, Any] = {}
        try:
            file, options = _file(request), _options(request)
            if name := request.GET.get("dataset", ""):
                instead = "replace" in request.POST
                reading = loading.preview_rows(caller, source, name, file, options, replace=instead)
            else:
                context["draft"] = draft = _draft(request, source)
                context |= {"sheet": draft.sheet, "sheets": draft.sheets}
                options = replace(options, sheet=draft.sheet)
                reading = loading.read_file(file, source.catalog, draft.dataset(source), options)
            fields = [column.field for column in reading.columns if column.field]
            context |= {"reading": reading, "sheet": reading.sheet, "sheets": reading.sheets}
            context["sample"] = [[row[field] for field in fields] for row in reading.sample]
        except WhichSheet as error:
            context |= {"refusal": error.reason, "sheets": error.sheets}
        except AppError as error:
            context["refusal"] = error.message
        return render(request, "catalog/sources/preview.html", context)


def _file(request: HttpRequest) -> IO[bytes]:
    if not (file := request.FILES.get("file")):
        raise Invalid("Choose a file.")
    return file


def _options(request: HttpRequest) -> FileOptions:
    keys = ("sheet", "date_order", "decimal_mark", "timezone")
    return FileOptions(**{key: request.POST.get(key, "") for key in keys})


def _draft(request: HttpRequest, source: Source) -> Draft:
    drafts = draft_from_file(caller_of(request), source, _file(request))
    if (sheet := request.POST.get("sheet", "")) not in drafts:
        sheet = next(iter(drafts))
    suggested, changes = drafts[sheet], request.POST if "name" in request.POST else None
    rows = [
        DraftedField(changes, initial=field.as_document(), prefix=f"field-{at}", label_suffix="")
        for at, field in enumerate(suggested.fields)
    ]
    name = request.POST.get("name", suggested.name).strip()
    return Draft(suggested, sheet, list(filter(None, drafts)), name, rows)
