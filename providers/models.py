"""What agents call: providers, their models, and the settings that a model is called with."""

import re
from decimal import Decimal
from typing import Self

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, audited
from core.errors import Invalid
from core.fields import NAME_LENGTH, one_of, unique_unless_archived, validate_address, validate_name
from core.outbound import origin_of
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef, unseal
from providers.calls import DEFAULT_MAX_TOKENS, Connection, Endpoint
from providers.local import runs_in_process
from providers.pricing import has_list_price
from providers.wire import RESERVED_EXTRA_KEYS, WIRES, default_base_url, wire_of

MOST_TOKENS = 10_000_000
SECRET_EXTRA_KEY = re.compile(r"(?i)(x-)?api[-_]?key|authorization|(extra_|default_)?headers")


def provider_kinds() -> dict[str, str]:
    """A function, and no constraint, so that a new kind needs no migration."""
    return {kind: wire.label for kind, wire in WIRES.items()}


class ProviderQuerySet(models.QuerySet["Provider"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(archived_at=None) if caller.is_staff else self.none()


class Provider(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, validators=[validate_name])
    kind = models.CharField(max_length=32, choices=provider_kinds)
    base_url = models.CharField(
        "address",
        max_length=2000,
        blank=True,
        validators=[validate_address],
        help_text="Leave it empty for the vendor's own. Changing it clears the key.",
    )
    key = secret_field()
    eval_requests_per_minute = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(60_000)],
        help_text="For all evals together, so that they leave room for callers. Empty: no limit.",
    )
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = ProviderQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        constraints = [
            unique_unless_archived("name", message="A provider with this name already exists."),
        ]
        triggers = [
            audited("provider", masked=["key_id"]),
            forget_secret("key_id", when_changed=["base_url", "kind", "archived_at"]),
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        has_no_home = self.kind in WIRES.keys() - {"local"} and not default_base_url(self.kind)
        if has_no_home and not self.base_url:
            raise ValidationError({"base_url": "This kind of provider needs an address."})

    @property
    def key_ref(self) -> SecretRef:
        address = self.base_url or default_base_url(self.kind)
        origin = origin_of(address) if address else "nowhere"
        return SecretRef(self.key_id, f"provider {self.id} key for {origin}")

    def connection(self) -> Connection:
        key = unseal(self.key_ref) if self.key_id else None
        return Connection(self.name, self.kind, self.base_url, key)


class LanguageModelQuerySet(models.QuerySet["LanguageModel"]):
    def visible_to(self, caller: Caller) -> Self:
        return self.filter(archived_at=None) if caller.is_staff else self.none()

    def named(self, reference: str, field: str = "model") -> "LanguageModel":
        """Finds `provider:api_name`. An api_name may itself hold colons."""
        provider, _, api_name = reference.partition(":")
        if model := self.filter(provider__name=provider, api_name=api_name).first():
            return model
        hint = "An admin can add it." if api_name else "Write it as provider:api_name."
        raise Invalid(f"There is no model “{reference}”. {hint}", field=field)


class ModelKind(models.TextChoices):
    CHAT = "chat"
    EMBEDDING = "embedding"


def _price(
    name: str, unset: str = "list price"
) -> "models.DecimalField[Decimal | None, Decimal | None]":
    return models.DecimalField(
        name,
        max_digits=14,
        decimal_places=6,
        null=True,
        blank=True,
        validators=[MinValueValidator(Decimal(0))],
        help_text=f"US dollars per million tokens. Leave it empty to use the {unset}.",
    )


class LanguageModel(models.Model):
    provider = models.ForeignKey(Provider, models.CASCADE, related_name="language_models")
    api_name = models.CharField(
        "API name", max_length=300, help_text="What the provider calls it in a request."
    )
    label = models.CharField(max_length=300, blank=True, help_text="What people see in lists.")
    kind = models.CharField(max_length=16, choices=ModelKind, default=ModelKind.CHAT)
    dimensions = models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(16_000)],
        help_text="The width of an embedding model's vectors.",
    )
    enabled = models.BooleanField(default=True)
    takes_images = models.BooleanField(
        null=True,
        blank=True,
        help_text="Unknown: they are sent, and left out if the provider refuses them.",
    )
    max_tools = models.PositiveIntegerField(
        "most tools",
        null=True,
        blank=True,
        validators=[MinValueValidator(1)],
        help_text="In one request. Left empty: 128, or no limit for Anthropic and local providers.",
    )
    context_tokens = models.PositiveIntegerField(
        "context window",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(10 * MOST_TOKENS)],
        help_text="In tokens. Leave it empty to use the vendor's published figure.",
    )
    input_usd_per_million = _price("input price")
    output_usd_per_million = _price("output price")
    cache_read_usd_per_million = _price("cache read price", "input price")
    cache_write_usd_per_million = _price("cache write price", "input price")
    created_at = models.DateTimeField(auto_now_add=True)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    objects = LanguageModelQuerySet.as_manager()

    class Meta:
        db_table = "providers_model"
        ordering = ["id"]
        verbose_name = "model"
        constraints = [
            one_of("kind", ModelKind),
            unique_unless_archived(
                "provider", "api_name", message="The provider already has a model of this api_name."
            ),
        ]
        triggers = [audited("model", subject="changed.api_name")]

    def __str__(self) -> str:
        return f"{self.provider.name}:{self.api_name}"

    def clean(self) -> None:
        if self.kind != ModelKind.CHAT and self.pk and self.configs.exists():
            raise ValidationError({"kind": "Model configs use this as a chat model."})
        if self.input_usd_per_million is None and self._cache_prices != (None, None):
            raise ValidationError({"input_usd_per_million": "Set this along with a cache price."})

    @property
    def _cache_prices(self) -> tuple[Decimal | None, Decimal | None]:
        return self.cache_read_usd_per_million, self.cache_write_usd_per_million

    @property
    def tool_limit(self) -> int | None:
        return self.max_tools or wire_of(self.provider.kind).max_tools

    @property
    def has_price(self) -> bool:
        """Without one, its calls are refused wherever a budget applies."""
        keyless = Connection(self.provider.name, self.provider.kind, self.provider.base_url)
        prices = self.input_usd_per_million, self.output_usd_per_million
        needed = prices if self.kind == ModelKind.CHAT else prices[:1]
        is_set = None not in needed
        return is_set or runs_in_process(keyless) or has_list_price(keyless, self.api_name)

    def endpoint(self) -> Endpoint:
        prices = self.input_usd_per_million, self.output_usd_per_million
        connection, limits = self.provider.connection(), (self.tool_limit, self.context_tokens)
        return Endpoint(
            connection, self.api_name, *prices, self.takes_images, *limits, *self._cache_prices
        )


class ModelConfigQuerySet(OwnedQuerySet["ModelConfig"]):
    def visible_to(self, caller: Caller) -> Self:
        shared = self.filter(shared=True) if caller.is_staff else self.none()
        return shared | self.editable_by(caller)


def validate_extra(extra: object) -> None:
    if not isinstance(extra, dict):
        raise ValidationError("This must be an object of keys and values.")
    if reserved := sorted(set(extra) & set(RESERVED_EXTRA_KEYS)):
        raise ValidationError(f"The agent itself decides {', '.join(reserved)}.")
    if secrets := sorted(key for key in extra if SECRET_EXTRA_KEY.fullmatch(key)):
        raise ValidationError(
            f"Leave out {', '.join(secrets)}: this is stored and exported as plain text. "
            "A key belongs on the provider."
        )


class ModelConfig(Owned):
    model = models.ForeignKey(LanguageModel, models.PROTECT, related_name="configs")
    temperature = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(2)]
    )
    top_p = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )
    max_tokens = models.PositiveIntegerField(
        default=DEFAULT_MAX_TOKENS,
        validators=[MinValueValidator(1), MaxValueValidator(MOST_TOKENS)],
        help_text="The longest reply, reasoning included.",
    )
    extra = models.JSONField(
        default=dict,
        blank=True,
        validators=[validate_extra],
        help_text="Further keys for the provider's request body.",
    )
    shared = models.BooleanField(
        default=True,
        editable=False,
        help_text="False for one that an agent's document made, which goes when the agent does.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ModelConfigQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        triggers = [
            audited(
                "model config",
                subject="(SELECT api_name FROM providers_model WHERE id = changed.model_id)",
            )
        ]

    def __str__(self) -> str:
        return f"config {self.id} ({self.model})"

    def clean(self) -> None:
        if self.model_id and self.model.kind != ModelKind.CHAT:
            raise ValidationError({"model": f"{self.model} is not a chat model."})
        if not isinstance(self.extra, dict):  # Django skips the validators of an empty value
            raise ValidationError({"extra": "This must be an object of keys and values."})
