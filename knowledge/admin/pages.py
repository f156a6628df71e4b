"""Documents: a folder's files, its search tester and its settings, and a page for each document."""

from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.views.decorators.http import require_POST

from core.console import ReadOnlyAdmin, caller_of
from core.console.forms import show_refusal
from core.errors import AppError, Forbidden, Invalid
from knowledge import services
from knowledge.admin import actions
from knowledge.admin.archive import download
from knowledge.admin.contents import contents_of, numbered_version
from knowledge.admin.forms import ChunkingForm, ReadersForm, UrlForm
from knowledge.admin.listing import UNFINISHED, Listing
from knowledge.admin.rail import Rail
from knowledge.admin.sections import SECTIONS
from knowledge.admin.tester import SearchForm, try_search
from knowledge.downloads import original_response
from knowledge.models import Document
from knowledge.readers import MAX_FILE_BYTES
from knowledge.scopes import ROOT, prefix_below
from knowledge.services.access import open_scope

TABS = {"Files": "changelist", "Test a search": "search", "Settings": "settings"}
VERSIONS_LISTED = 20


@admin.register(Document)
class Library(ReadOnlyAdmin):
    when_empty = (
        "Drop files or whole folders anywhere on this page. Then give the folder to an agent, on "
        "the agent's page, and it answers from them."
    )
    found_by = ("source", "scope", "id")
    found_as = "{source}, in {scope}"

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).with_status()

    def get_urls(self) -> list[URLPattern]:
        views = {
            "": ("changelist", self.files),
            "search/": ("search", self.search),
            "settings/": ("settings", self.settings),
            "act/": ("act", self.act),
        }
        return [
            path(route, self._in_folder(view), name=f"knowledge_document_{name}")
            for route, (name, view) in views.items()
        ] + super().get_urls()

    def _in_folder(self, view: Any) -> Any:
        """Hands `view` the folder that `?folder=` names."""

        def serve(request: HttpRequest) -> HttpResponseBase:
            try:
                folder = open_scope(caller_of(request), request.GET.get("folder") or ROOT)
                return view(request, folder)
            except Forbidden as error:
                raise PermissionDenied(error.reason) from error
            except Invalid as error:
                messages.error(request, error.reason)
                return redirect(self.url_of())

        return self.admin_site.admin_view(require_POST(serve) if view == self.act else serve)

    def _tab(self, request: HttpRequest, name: str, rail: Rail, **context: Any) -> HttpResponse:
        frame = {
            "title": "Documents",
            "rail": rail,
            "folder": rail.folder,
            "prefix": prefix_below(rail.folder),
            "tabs": [(tab, reverse(f"admin:knowledge_document_{to}")) for tab, to in TABS.items()],
            "url_form": UrlForm(),
            "max_file_bytes": MAX_FILE_BYTES,
        }
        return self.page(request, f"knowledge/{name}.html", None, **frame | context)

    def files(self, request: HttpRequest, folder: str) -> HttpResponse:
        caller = caller_of(request)
        form = UrlForm(request.POST if request.method == "POST" else None)
        if form.is_valid():
            try:
                services.add_from_url(caller, scope=folder, **form.cleaned_data)
                return redirect(request.get_full_path())
            except AppError as error:
                show_refusal(form, error)
        rail, listing = Rail(caller, folder), Listing(caller, folder, request.GET)
        listing.look_only_in(rail.at_or_below)
        counts = listing.counts(in_folder=rail.tree[folder].documents)
        count = counts.get(listing.status, 0) if listing.status else sum(counts.values())
        return self._tab(
            request,
            "files",
            rail,
            url_form=form,
            listing=listing,
            counts=counts,
            is_working=not UNFINISHED.isdisjoint(counts),
            page=listing.page(request.GET.get("page"), self.list_per_page, count),
            when_empty=self.when_empty,
        )

    def search(self, request: HttpRequest, folder: str) -> HttpResponse:
        caller, trial = caller_of(request), None
        # Keeping the rail up to date must not pay for the question's embedding again.
        is_asked = "query" in request.GET and "X-Live" not in request.headers
        form = SearchForm(request.GET if is_asked else None)
        if form.is_valid():
            try:
                trial = try_search(caller, folder, **form.cleaned_data)
            except AppError as error:
                show_refusal(form, error)
        return self._tab(request, "search", Rail(caller, folder), form=form, trial=trial)

    def settings(self, request: HttpRequest, folder: str) -> HttpResponse:
        """Two forms, so that saving the chunking never undoes a change of readers."""
        caller = caller_of(request)
        rail, sent = Rail(caller, folder), {request.POST.get("save"): request.POST}
        readers = ReadersForm(caller, rail.tree[folder], sent.get("readers"))
        chunking = ChunkingForm(rail.way_down, sent.get("chunking"))
        for form in (readers, chunking):
            if form.is_valid():
                try:
                    services.save_folder(caller, folder, **form.changes())
                    messages.success(request, f"Saved the settings of {folder}.")
                    return redirect(request.get_full_path())
                except Invalid as error:
                    show_refusal(form, error)
        return self._tab(request, "settings", rail, readers=readers, chunking=chunking)

    def act(self, request: HttpRequest, folder: str) -> HttpResponseBase:
        action = request.POST.get("action")
        back = f"{self.url_of()}?{request.GET.urlencode()}"
        try:
            documents = actions.chosen(request, folder)
            if "stay" in request.POST and action != "delete":
                back = self.url_of(documents[0])
            if action == "download" and (number := request.POST.get("version")):
                return original_response(numbered_version(documents[0], number))
            if action == "download":
                return download(documents, folder)
            actions.perform(request, documents, folder)
        except AppError as error:
            messages.error(request, error.reason)
        return redirect(back)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any) -> HttpResponse:
        document = self.get_object(request, object_id)
        contents = contents_of(document, request.GET)
        return self.page(
            request,
            "knowledge/document.html",
            document,
            document=document,
            is_working=document.newest.status in UNFINISHED,
            versions=document.versions.select_related("uploader").defer("text")[:VERSIONS_LISTED],
            sections=[section(request, document, contents["pinned"]) for section in SECTIONS],
            prefix=document.scope,
            max_file_bytes=MAX_FILE_BYTES,
            **contents,
        )
