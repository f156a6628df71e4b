"""A receipt names an entry of the log, and is signed over what that entry says.

It is short because a model has to copy it. Holding one gives no rights.
"""

import hmac
import json
import re
from uuid import UUID

from core.errors import NotFound
from knowledge.catalog.derived.reaching import reaching
from knowledge.catalog.models import LoggedQuery
from knowledge.catalog.query.explaining import instant
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.planning import plan_query
from knowledge.catalog.query.rejections import Problem, Rejected
from knowledge.catalog.scope import Scope

RECEIPT = re.compile(r"er_v1\.([0-9a-f]{32})\.[0-9a-f]{24}")


def receipt_of(entry: LoggedQuery) -> str | None:
    if entry.status != LoggedQuery.Status.OK:
        return None
    said = [entry.id.hex, entry.source_id, entry.query, entry.plan_hash, entry.scope]
    message = json.dumps([*said, instant(entry.anchor)], sort_keys=True).encode()
    signature = hmac.digest(entry.signing_key.bytes, message, "sha256")
    return f"er_v1.{entry.id.hex}.{signature.hex()[:24]}"


def entry_behind(receipt: str) -> LoggedQuery:
    """It asks nothing of the caller's rights."""
    if parts := RECEIPT.fullmatch(receipt):
        entry = LoggedQuery.objects.filter(id=UUID(parts[1])).first()
        if entry and hmac.compare_digest(receipt_of(entry) or "", receipt):
            return entry
    raise no_such_receipt()


def no_such_receipt() -> NotFound:
    return NotFound("There is no such receipt.", code="invalid_receipt")


def verified(scope: Scope, receipt: str, path: str) -> LoggedQuery:
    """The entry behind a receipt of this source. Raises Rejected, at `path`."""
    try:
        if (entry := entry_behind(receipt)).source_id == scope.source.id:
            return entry
    except NotFound:
        pass
    message = "This is no executionReceipt of this source. Copy one exactly as it was given."
    raise Rejected(Problem("invalid_receipt", path, message))


def planned_again(scope: Scope, entry: LoggedQuery, path: str) -> tuple[Scope, Plan]:
    """Its query at its own anchor, under what both its scope and this one allow."""
    both = reaching(scope.narrowed(**entry.scope), entry.query)
    try:
        return both, plan_query(both, entry.query, entry.anchor)
    except Rejected:
        # Those problems would name what somebody else's query reads.
        message = "The receipt's query reads what this scope cannot see, or the catalog has lost."
        raise Rejected(Problem("receipt_out_of_scope", path, message)) from None
