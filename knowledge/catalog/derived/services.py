"""Makes a derived dataset from a receipt, and deletes one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Max

from core.accounts.caller import Caller
from core.accounts.models import User
from core.errors import Conflict
from core.writes import configuring
from knowledge.catalog.definition.fields import MAX_NAME_LENGTH
from knowledge.catalog.derived.policy import columns_of
from knowledge.catalog.log.receipts import planned_again, verified
from knowledge.catalog.log.running import run_query
from knowledge.catalog.models import DerivedDataset, Publication, PublicationStatus
from knowledge.catalog.query.derived import Derived
from knowledge.catalog.query.plan import Plan
from knowledge.catalog.query.rejections import Problem, Rejected, quoted
from knowledge.catalog.scope import Scope

MAX_DATASETS_EACH = 200
MAX_CHARS = 4_000_000
# A narrower reader has each of them recomputed.
MAX_STEPS = 4
RECEIPT = "/fromReceipt"


def materialize(
    scope: Scope, name: str, receipt: str, description: str = "", idempotency_key: str = ""
) -> DerivedDataset:
    """Runs the receipt's query again at its anchor, and stores the rows as the next version."""
    own = DerivedDataset.objects.visible_to(scope.caller).filter(source_id=scope.source.id)

    def made_before() -> DerivedDataset | None:
        made = own.filter(idempotency_key=idempotency_key).first() if idempotency_key else None
        if made and (made.name, made.from_receipt, made.description) != asked:
            raise key_was_used()
        return made

    asked = (name, receipt, description)
    entry = verified(scope, receipt, RECEIPT)
    both, plan = planned_again(scope, entry, RECEIPT)
    if made := made_before():
        return made
    lineage = _lineage(plan)
    _require_materializable(plan, lineage)
    if scope.dataset(name):
        message = f"The catalog has a dataset {quoted(name)}. Choose another name."
        raise Rejected(Problem("name_taken", "/name", message))
    if own.exclude(name=name).values("name").distinct().count() >= MAX_DATASETS_EACH:
        message = (
            f"A person may keep {MAX_DATASETS_EACH} derived datasets in a source. Delete one first."
        )
        raise Rejected(Problem("limit_exceeded", "/name", message))
    ran = run_query(both, entry.query, entry.anchor)
    if len(json.dumps(ran.result.rows, ensure_ascii=False)) > MAX_CHARS:
        message = f"The result has over {MAX_CHARS:,} characters. Select fewer fields or rows."
        raise Rejected(Problem("limit_exceeded", RECEIPT, message))
    with one_at_a_time(scope.caller):
        return made_before() or DerivedDataset.objects.create(
            source_id=scope.source.id,
            owner_id=scope.caller.user_id,
            name=name,
            version=1 + own.filter(name=name).aggregate(last=Max("version", default=0))["last"],
            description=description,
            origin=ran.entry,
            parent=lineage[0] if lineage else None,
            capabilities=sorted(ran.plan.capabilities.union(*(d.capabilities for d in lineage))),
            columns=[field.as_document() for field in columns_of(ran.plan)],
            rows=ran.result.rows,
            has_more=ran.result.has_more,
            from_receipt=receipt,
            idempotency_key=idempotency_key,
        )


def delete_dataset(caller: Caller, dataset: DerivedDataset) -> None:
    """Every version of its name goes, and their charts."""
    versions = DerivedDataset.objects.visible_to(caller)
    versions = versions.filter(source_id=dataset.source_id, name=dataset.name)
    with configuring(caller):
        published = Publication.objects.filter(status=PublicationStatus.PUBLISHED)
        if shared := published.filter(dataset__in=versions).first():
            message = f"{dataset.name} is published to {shared.team}. Unpublish it first."
            raise Conflict(message, code="in_use")
        versions.only("id").delete()


@contextmanager
def one_at_a_time(caller: Caller) -> Iterator[None]:
    """A transaction in which no other call takes a version or a key of this person's."""
    with transaction.atomic():
        User.objects.select_for_update(no_key=True).only("id").get(pk=caller.user_id)
        yield


def key_was_used() -> Rejected:
    message = "This key was used with other arguments. Send the same again, or use a new key."
    return Rejected(Problem("idempotency_conflict", "/idempotencyKey", message))


def _lineage(plan: Plan) -> list[DerivedDataset]:
    """The derived dataset that it reads, the one that that was made from, and so on."""
    lineage: list[DerivedDataset] = []
    id: Any = plan.dataset.identity[0] if isinstance(plan.dataset, Derived) else None
    while id and (found := DerivedDataset.objects.filter(pk=id).defer("rows").first()):
        lineage.append(found)
        id = found.parent_id
    return lineage


def _require_materializable(plan: Plan, lineage: list[DerivedDataset]) -> None:
    if len(lineage) >= MAX_STEPS:
        reason = f"A dataset may be {MAX_STEPS} steps from the catalog's own. Query an earlier one."
    elif long := [each.name for each in plan.results if len(each.name) > MAX_NAME_LENGTH]:
        reason = f'Run the query again with a shorter "id" for {quoted(long[0])}.'
    else:
        return
    raise Rejected(Problem("not_materializable", RECEIPT, reason))
