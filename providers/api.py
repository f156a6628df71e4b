from dataclasses import asdict

import django_filters
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.api.filters import FilterSet
from core.api.serializers import HasSecretField, Reference, RowSerializer, StrictSerializer
from core.api.views import Rows
from core.errors import Invalid
from providers import probes, services
from providers.models import LanguageModel, ModelConfig, Provider


class ProviderSerializer(RowSerializer[Provider]):
    configured = HasSecretField("key_ref")

    class Meta:
        model = Provider
        fields = [
            *("id", "name", "kind", "base_url", "configured"),
            *("eval_requests_per_minute", "created_at"),
        ]


class KeySerializer(StrictSerializer):
    api_key = serializers.CharField(write_only=True)


class OfferedModelSerializer(StrictSerializer):
    api_name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    kind = serializers.CharField()


class ImportSerializer(StrictSerializer):
    api_names = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Left out: all that it offers."
    )


class ModelSerializer(RowSerializer[LanguageModel]):
    provider = Reference(Provider)

    class Meta:
        model = LanguageModel
        fields = [
            *("id", "provider", "api_name", "label", "kind", "dimensions", "enabled"),
            *("takes_images", "max_tools", "context_tokens"),
            *("input_usd_per_million", "output_usd_per_million"),
            *("cache_read_usd_per_million", "cache_write_usd_per_million", "created_at"),
        ]


class Providers(Rows[Provider]):
    """Where models are served. Admins manage them, and authors can list them."""

    queryset = Provider.objects.all()
    serializer_class = ProviderSerializer
    lookup_field = "name"
    search_fields = ["name"]
    save_row = services.save_provider
    delete_row = services.delete_provider

    @extend_schema(request=KeySerializer, responses={204: None})
    @action(detail=True, methods=["put"])
    def key(self, request: Request, name: str) -> Response:
        """Saves the provider's key. It can never be read back."""
        provider = self.get_writable_object()
        services.set_provider_key(self.caller, provider, self.parsed(KeySerializer)["api_key"])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={204: None})
    @key.mapping.delete
    def delete_key(self, request: Request, name: str) -> Response:
        """Removes the provider's key."""
        services.set_provider_key(self.caller, self.get_object(), None)
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=OfferedModelSerializer(many=True), filters=False)
    @action(detail=True, url_path="offered-models")
    def offered_models(self, request: Request, name: str) -> Response:
        """Asks the provider which models it offers."""
        offered = probes.offered_models(self.caller, self.get_object())
        return Response({"results": OfferedModelSerializer(offered, many=True).data, "next": None})

    @extend_schema(
        request=ImportSerializer, responses={201: ModelSerializer(many=True)}, filters=False
    )
    @action(detail=True, methods=["post"], url_path="import-models")
    def import_models(self, request: Request, name: str) -> Response:
        """Adds models from the provider's own list, and returns those that were new."""
        provider = self.get_writable_object()
        wanted = self.parsed(ImportSerializer).get("api_names")
        offered = {model.api_name: model for model in probes.offered_models(self.caller, provider)}
        if missing := [api_name for api_name in wanted or [] if api_name not in offered]:
            raise Invalid(f"{provider} does not offer {', '.join(missing)}.", field="api_names")
        chosen = [offered[api_name] for api_name in (offered if wanted is None else wanted)]
        added = ModelSerializer(services.import_models(self.caller, provider, chosen), many=True)
        return Response({"results": added.data, "next": None}, status=status.HTTP_201_CREATED)


class ModelFilter(FilterSet):
    provider = django_filters.CharFilter("provider__name")

    class Meta:
        model = LanguageModel
        fields = ["kind", "enabled"]


class Models(Rows[LanguageModel]):
    """The models that agents may use. Admins manage them, and authors can list them."""

    queryset = LanguageModel.objects.select_related("provider")
    serializer_class = ModelSerializer
    lookup_field = "id"
    filterset_class = ModelFilter
    search_fields = ["api_name", "label"]
    save_row = services.save_model
    delete_row = services.delete_model

    @extend_schema(
        request=None,
        responses=inline_serializer(
            "Verdict", {"ok": serializers.BooleanField(), "message": serializers.CharField()}
        ),
    )
    @action(detail=True, methods=["post"])
    def test(self, request: Request, id: str) -> Response:
        """Makes one small real call to the model, and says what happened."""
        return Response(asdict(probes.try_model(self.caller, self.get_object())))


class ModelReference(Reference[LanguageModel]):
    """Read as an id. Written as an id, or as `provider:api_name`."""

    def to_internal_value(self, data: object) -> LanguageModel:
        if isinstance(data, str) and ":" in data:
            return self.get_queryset().named(data)  # type: ignore[attr-defined]
        return super().to_internal_value(data)


class ModelConfigSerializer(RowSerializer[ModelConfig]):
    model = ModelReference(LanguageModel, "id", help_text="An id, or `provider:api_name`.")
    owner = serializers.CharField(source="owner.username", read_only=True)
    organization = Reference(Organization, required=False, allow_null=True)

    class Meta:
        model = ModelConfig
        fields = [
            *("id", "model", "temperature", "top_p", "max_tokens", "extra"),
            *("shared", "owner", "organization"),
        ]


class ModelConfigs(Rows[ModelConfig]):
    """A model with its settings. Changing one changes every agent that uses it."""

    queryset = ModelConfig.objects.select_related("model", "owner", "organization")
    serializer_class = ModelConfigSerializer
    lookup_field = "id"
    filterset_fields = ["shared"]
    require_writer = Caller.require_staff
    save_row = services.save_config
    delete_row = services.delete_config
