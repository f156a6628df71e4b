"""Moving and deleting."""

from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import AuditEntry
from core.errors import Conflict
from knowledge.indexing import versions
from knowledge.models import Document
from knowledge.names import clean_name
from knowledge.scopes import prefix_below
from knowledge.search import index
from knowledge.services.access import locked_document, open_scope, require_private


@transaction.atomic
def move_document(
    caller: Caller, document: Document, *, scope: str | None = None, source: str | None = None
) -> Document:
    """To another folder, another name or both. It is not indexed again."""
    document = locked_document(caller, document)
    before = {"scope": document.scope, "source": document.source}
    if scope is not None:
        document.scope = open_scope(caller, scope)
    if source is not None:
        document.source = clean_name(source)
    changes = {
        key: [was, now] for key, was in before.items() if (now := getattr(document, key)) != was
    }
    if not changes:
        return document
    try:
        document.save(update_fields=list(changes))
    except IntegrityError:
        taken = f"{document.scope} already has a document named “{document.source}”."
        raise Conflict(taken, code="name_taken") from None
    if "scope" in changes:
        index.rescope(document)
    _audit(caller, AuditEntry.Action.UPDATE, document, changes)
    return document


@transaction.atomic
def delete_document(caller: Caller, document: Document) -> None:
    document = locked_document(caller, document)
    _delete(document)
    changes = {"scope": [document.scope, None], "source": [document.source, None]}
    _audit(caller, AuditEntry.Action.DELETE, document, changes)


@transaction.atomic
def delete_private(scope: str, document: Document | None = None) -> None:
    """Everything in a `private_scope`, or one document of it. The caller has checked who asks."""
    require_private(scope)
    found = versions.locking().filter(scope=scope)
    for each in found.filter(id=document.id) if document else found:
        _delete(each)


def _delete(document: Document) -> None:
    versions.retire(document.versions.all())
    document.deleted_at, document.serving = timezone.now(), None
    document.save(update_fields=["deleted_at", "serving"])


def _audit(caller: Caller, action: str, document: Document, changes: dict[str, Any]) -> None:
    AuditEntry.objects.create(
        actor=caller.username,
        action=action,
        kind="document",
        subject_id=str(document.id),
        subject=prefix_below(document.scope) + document.source,
        changes=changes,
    )
