"""materialize_dataset, save_chart and propose_publication. No row passes through any of them."""

from typing import Annotated, Any

import pydantic
from pydantic import AfterValidator, StringConstraints, WithJsonSchema

from knowledge.catalog.charts import services as charts
from knowledge.catalog.charts.spec import PRESENTATION
from knowledge.catalog.definition.fields import Description, Name, nfc
from knowledge.catalog.derived.services import materialize
from knowledge.catalog.models import PublicationStatus
from knowledge.catalog.operations.registry import Arguments, operation
from knowledge.catalog.publishing.proposing import MAX_CHARTS, propose
from knowledge.catalog.query.explaining import instant, kind_of
from knowledge.catalog.scope import Scope
from providers.messages import Json

Title = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(nfc)
]


class Repeatable(Arguments):
    idempotency_key: str = pydantic.Field(
        "", max_length=200, description="The same call with the same key is done only once."
    )


class Materializing(Repeatable):
    name: Name = pydantic.Field(description="Letters, digits and underscores.")
    from_receipt: str = pydantic.Field(description="An executionReceipt, exactly as it was given.")
    description: Description = ""


class NewChart(Arguments):
    name: Title
    dataset: str = pydantic.Field(description="The name of a derived dataset.")
    presentation: Annotated[Any, WithJsonSchema(PRESENTATION.schema())]


class Charting(Repeatable):
    artifact: NewChart


class Audience(Arguments):
    team: str = pydantic.Field(description="One of the person's organizations.")


class Proposing(Arguments):
    dataset: str
    artifacts: list[Title] = pydantic.Field(
        [], max_length=MAX_CHARTS, description="The names of all its charts that are to be shown."
    )
    audience: Audience


@operation(Materializing, writes=True)
def materialize_dataset(scope: Scope, arguments: Materializing) -> Json:
    """Runs the query behind a receipt again, at its original anchor, and keeps the rows as a
    dataset that can be charted, queried and published. A name that is used again gets a new
    version. It stays private to the person."""
    dataset = materialize(
        scope,
        arguments.name,
        arguments.from_receipt,
        arguments.description,
        arguments.idempotency_key,
    )
    origin = dataset.origin
    return {
        "status": "ok",
        "dataset": dataset.name,
        "version": dataset.version,
        "rows": origin.row_count,
        "hasMore": dataset.has_more,
        "schema": [{"id": field.name, **kind_of(field)} for field in dataset.fields],
        "provenance": {
            "plan": origin.plan_hash,
            "anchor": instant(origin.anchor),
            "scopeFingerprint": origin.scope_fingerprint,
        },
    }


@operation(Charting, writes=True)
def save_chart(scope: Scope, arguments: Charting) -> Json:
    """Draws a dataset from materialize_dataset for the person, so do not repeat its rows. A `bar`
    or a `line` takes `x` and `y`, and may take `series`, a column whose values each get a colour.
    A `number` takes `y`, from a dataset of one row. A `table` may take `columns`."""
    given = arguments.artifact
    chart = charts.save_chart(
        scope, given.name, given.dataset, given.presentation, arguments.idempotency_key
    )
    return {
        "status": "ok",
        "artifact": chart.name,
        "chart": str(chart.pk),
        "dataset": chart.dataset.name,
        "version": chart.dataset.version,
    }


@operation(Proposing, writes=True)
def propose_publication(scope: Scope, arguments: Proposing) -> Json:
    """Asks the person to put a materialized dataset and its charts on a team's dashboard, in place
    of any earlier version. You cannot publish: nothing is shared until they approve."""
    proposal = propose(scope, arguments.dataset, arguments.artifacts, arguments.audience.team)
    is_pending = proposal.status == PublicationStatus.PENDING
    return {
        "status": "pending_principal_confirmation" if is_pending else "published",
        "proposal": str(proposal.pk),
    }
