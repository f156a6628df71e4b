"""What can be done to chosen files. One that is refused does not hold up the others."""

from collections.abc import Callable, Sequence
from functools import partial

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from core import progress
from core.accounts.caller import Caller
from core.console import caller_of
from core.errors import AppError, Conflict, Invalid, NotFound
from knowledge import services
from knowledge.admin.listing import Listing
from knowledge.models import Document, Status
from knowledge.scopes import prefix_below
from knowledge.services.access import open_scope

MAX_CHOSEN = 1000
MAX_REFUSALS_SHOWN = 5


def chosen(request: HttpRequest, folder: str) -> list[Document]:
    """Those that were ticked, or all that the list's pages have."""
    listing = Listing(caller_of(request), folder, request.GET)
    try:
        ticked = listing.named.with_status().filter(id__in=request.POST.getlist("document"))
    except ValidationError:
        raise Invalid("Reload the page, and choose the files again.") from None
    stop = MAX_CHOSEN + 1
    documents = listing.documents(0, stop) if "all" in request.POST else list(ticked[:stop])
    if len(documents) > MAX_CHOSEN:
        raise Invalid(f"Choose up to {MAX_CHOSEN:,} files at a time. Narrow the list by name.")
    if not documents:
        raise NotFound("Nothing that was chosen is in this folder any more.")
    return documents


def perform(request: HttpRequest, documents: Sequence[Document], folder: str) -> None:
    caller = caller_of(request)
    match request.POST.get("action"):
        case "move":
            to = open_scope(caller, request.POST.get("to", ""))
            base = folder if "keep_subfolders" in request.POST else None
            _each(request, documents, partial(_move, caller, to, base), f"Moved to {to}")
        case "refresh":
            _each(request, documents, partial(_refresh, caller), "Queued again")
        case "delete":
            _each(request, documents, partial(services.delete_document, caller), "Deleted")
        case _:
            raise Invalid("Choose what to do with the files.")


def _move(caller: Caller, to: str, base: str | None, document: Document) -> None:
    """The subfolders of `base` are made again below `to`."""
    below = prefix_below(document.scope).removeprefix(prefix_below(base)) if base else ""
    services.move_document(caller, document, scope=f"{to}/{below}")


def _refresh(caller: Caller, document: Document) -> None:
    has_failed = document.newest and document.newest.status == Status.FAILED
    service = services.refresh if document.url and not has_failed else services.retry
    try:
        service(caller, document)
    except Conflict as error:
        if error.code == "not_failed":
            raise Conflict("It is up to date. To change it, press Replace on its page.") from None
        raise


def _each(
    request: HttpRequest, documents: Sequence[Document], act: Callable[[Document], None], done: str
) -> None:
    refusals = []
    for document in progress.each(documents, "Going through the files"):
        try:
            act(document)
        except AppError as error:
            refusals.append(f"{document}: {error.reason}")
    if count := len(documents) - len(refusals):
        messages.success(request, f"{done}: {count:,} file{pluralize(count)}.")
    for refusal in refusals[:MAX_REFUSALS_SHOWN]:
        messages.warning(request, refusal)
    if more := len(refusals[MAX_REFUSALS_SHOWN:]):
        messages.warning(request, f"Left as they were, besides these: {more:,}.")
