from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.console.access import caller_of


class RelatedFilter(admin.RelatedFieldListFilter):
    """Django's own names every related row. This names those that the caller may see."""

    def field_choices(self, field: Any, request: HttpRequest, model_admin: Any) -> list[Any]:
        rows = field.related_model._default_manager.visible_to(caller_of(request))
        return [(row.pk, str(row)) for row in rows]
