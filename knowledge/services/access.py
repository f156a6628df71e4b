"""Who may change what."""

from core.accounts.caller import Caller
from core.errors import Forbidden, NotFound
from knowledge.indexing import versions
from knowledge.models import Document, reach_of
from knowledge.scopes import clean_scope, is_private


def open_scope(caller: Caller, typed: str, field: str = "scope") -> str:
    """The folder that was typed, if the caller may work in it."""
    caller.require_staff("change documents and folders")
    scope = clean_scope(typed, field)
    if scope not in reach_of(caller):
        raise Forbidden(
            f"{scope} is closed to you. An admin can open it to your organization.",
            code="folder_closed",
            field=field,
        )
    return scope


def locked_document(caller: Caller, document: Document) -> Document:
    """The row as it now is: it may have been moved or deleted since it was read."""
    caller.require_staff("change documents")
    current = versions.locking().filter(id=document.id).first()
    if current is None or current.scope not in reach_of(caller):
        raise NotFound(f"There is no document “{document.id}”.")
    return current


def require_private(scope: str) -> None:
    if not is_private(scope):
        raise ValueError(f"{scope} is a folder, where rights must be checked.")
