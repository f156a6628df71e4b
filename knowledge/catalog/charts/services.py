"""Saves a chart of a derived dataset."""

from typing import Any

from knowledge.catalog.charts.spec import checked
from knowledge.catalog.derived.reaching import readable
from knowledge.catalog.derived.services import key_was_used, one_at_a_time
from knowledge.catalog.derived.viewing import view_of
from knowledge.catalog.models import Chart
from knowledge.catalog.query.rejections import Rejected, not_one_of
from knowledge.catalog.scope import Scope


def save_chart(
    scope: Scope, name: str, dataset_name: str, presentation: Any, idempotency_key: str = ""
) -> Chart:
    """It is of the version that the name means now: the person's own, or one shared with them."""
    if not (found := readable(scope, dataset_name)):
        at, among, names = "/artifact/dataset", "the derived datasets", readable(scope)
        raise Rejected(not_one_of("unknown_dataset", at, "dataset", dataset_name, among, names))
    dataset, entitled = found[dataset_name]
    view = view_of(dataset, entitled)
    document = checked(presentation, view.fields, view.rows, "/artifact/presentation")
    with one_at_a_time(scope.caller):
        keyed = Chart.objects.visible_to(scope.caller).filter(idempotency_key=idempotency_key)
        if idempotency_key and (made := keyed.first()):
            same = keyed.filter(name=name, dataset__name=dataset.name, presentation=document)
            if not same.filter(dataset__source_id=scope.source.id).exists():
                raise key_was_used()
            return made
        return Chart.objects.create(
            dataset=dataset,
            owner_id=scope.caller.user_id,
            name=name,
            presentation=document,
            idempotency_key=idempotency_key,
        )
