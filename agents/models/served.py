"""What callers are shown of an agent comes from the revision that they get, never from a draft."""

from typing import Any

from django.apps import apps
from django.db import models
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce


def served(key: str, *, draft_if: models.Q | None = None) -> models.Case:
    """A key of the served spec, as a column of agents. The tags are JSON, and the rest are text."""
    stored: Any
    if key == "tags":
        kind: Any = models.JSONField()
        stored, unset = models.F("spec__tags"), models.Value([], kind)
        draft: Any = models.Func("tags", function="to_jsonb", output_field=kind)
    else:
        kind = models.TextField()
        stored, unset = KT(f"spec__{key}"), models.Value("")
        draft = models.F("output_schema_json" if key == "output_schema" else key)
    revision = apps.get_model("agents", "Revision").objects.filter(
        agent=models.OuterRef("id"), number=models.OuterRef("published")
    )
    published = models.Subquery(revision.order_by().values_list(stored))
    return models.Case(
        models.When(models.Q(published=None) | (draft_if or models.Q()), then=draft),
        default=Coalesce(published, unset, output_field=kind),
        output_field=kind,
    )
