"""Serializers only parse and present. Rules live in the services and the database."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

from django.db import models
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.validators import UniqueValidator

from core.api.access import caller_of
from core.money import money
from core.vault.sealing import SecretRef, unseal_many

Row = TypeVar("Row", bound=models.Model)

MAX_LIST_ITEMS = 20_000  # DRF checks every item before it looks at a field's own max_length


class StrictSerializer(serializers.Serializer[Any]):
    """Refuses unknown keys. Read-only ones pass, so that what was read can be sent back."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and (unknown := [k for k in data if k not in self.fields]):
            raise serializers.ValidationError(dict.fromkeys(unknown[:10], "Unknown key."))
        if isinstance(data, Mapping) and (mistyped := dict(self._mistyped(data))):
            raise serializers.ValidationError(mistyped)
        return super().to_internal_value(data)

    def _mistyped(self, data: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
        """DRF would read `true` as 1.0, and an object as the list of its keys."""
        for key, value in data.items():
            match self.fields[key], value:
                case serializers.FloatField(), bool():
                    yield key, "A valid number is required."
                case serializers.ManyRelatedField(), dict():
                    yield key, "This must be a list."
                case serializers.ListField() | serializers.ManyRelatedField(), list():
                    if len(value) > MAX_LIST_ITEMS:
                        yield key, f"No list may have more than {MAX_LIST_ITEMS:,} items."


@extend_schema_field({"type": "string", "format": "decimal"})
class MoneyField(serializers.DecimalField):
    def to_representation(self, value: Any) -> str:
        return money(value)


class RowSerializer(StrictSerializer, serializers.ModelSerializer[Row]):
    serializer_field_mapping = {
        **serializers.ModelSerializer.serializer_field_mapping,
        models.DecimalField: MoneyField,
    }

    # Uniqueness is left to the service, which checks it under the lock and answers 409.

    def get_validators(self) -> list[Any]:
        return []

    def get_uniqueness_extra_kwargs(
        self, field_names: Any, declared_fields: Any, extra_kwargs: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        return extra_kwargs, {}

    def build_standard_field(self, field_name: str, model_field: Any) -> Any:
        field_class, options = super().build_standard_field(field_name, model_field)
        validators = options.get("validators", [])
        options["validators"] = [v for v in validators if not isinstance(v, UniqueValidator)]
        return field_class, options


class Reference(serializers.SlugRelatedField[Row]):
    """Another row, by name or id. One that the caller may not see does not exist."""

    default_error_messages = {"does_not_exist": "There is none with the {slug_name} “{value}”."}

    def __init__(self, model: type[Row], slug_field: str = "name", **options: Any) -> None:
        self.model = model
        super().__init__(slug_field=slug_field, queryset=model._default_manager.all(), **options)

    def get_queryset(self) -> models.QuerySet[Row]:
        rows: Any = self.model._default_manager
        return rows.visible_to(caller_of(self.context["request"]))

    def to_internal_value(self, data: Any) -> Row:
        if isinstance(data, bool) or not isinstance(data, str | int):
            self.fail("invalid")
        return super().to_internal_value(str(data))


@extend_schema_field(bool)
class HasSecretField(serializers.Field[Any, Any, bool, Any]):
    """Whether the SecretRef at `source` opens. A page of rows is read in one query."""

    def __init__(self, source: str) -> None:
        super().__init__(source=source, read_only=True, help_text="Whether a usable one is saved.")

    @cached_property
    def opened(self) -> dict[SecretRef, str | None]:
        shown: Any = self.root.instance
        rows = shown if isinstance(shown, list) else [shown]
        refs: list[Any] = [self.get_attribute(row) for row in rows]
        return unseal_many(refs)

    def to_representation(self, ref: SecretRef) -> bool:
        return self.opened[ref] is not None
