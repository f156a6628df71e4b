from typing import Self
from urllib.parse import urlsplit

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import audited
from core.errors import Conflict, Invalid
from core.fields import NAME_LENGTH, one_of, validate_address, validate_name
from core.outbound import origin_of
from core.tracing.vendors import VENDORS, BackendKind, Headers, Vendor
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef, unseal

HEALTH_FIELDS = ["tried_at", "traces_error", "logs_error"]

_fits_a_header = RegexValidator(r"^[ -~]*\Z", "Use only ASCII: this is sent in an HTTP header.")
_names_a_header = RegexValidator(r"^[A-Za-z0-9_-]+\Z", "Enter a header's name, such as x-api-key.")


class BackendQuerySet(models.QuerySet["Backend"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.none()


class Backend(models.Model):
    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    kind = models.CharField(max_length=32, choices=BackendKind)
    url = models.CharField(
        "address",
        max_length=2000,
        blank=True,
        validators=[validate_address],
        help_text="Such as http://localhost:4318. Leave it empty for the vendor's own cloud.",
    )
    key = secret_field()
    key_header = models.CharField(
        max_length=100,
        blank=True,
        validators=[_names_a_header],
        help_text="The header that carries the key as it is. Leave it empty for a bearer token.",
    )
    public_key = models.CharField(
        max_length=200,
        blank=True,
        validators=[_fits_a_header],
        help_text="Langfuse's, which starts with pk-lf-. Its secret key is the key.",
    )
    space_id = models.CharField(
        "space id", max_length=200, blank=True, validators=[_fits_a_header], help_text="Arize's."
    )
    project = models.CharField(
        max_length=200,
        default="agentconsole",
        validators=[_fits_a_header],
        help_text="Where the backend files these traces.",
    )
    enabled = models.BooleanField(default=True)
    send_content = models.BooleanField(
        default=False,
        help_text="Prompts, messages, tool arguments and results, and passages from any folder.",
    )
    send_logs = models.BooleanField(default=False, help_text="The server's warnings and errors.")
    share_datasets = models.BooleanField(
        default=False,
        help_text="Any author's suite may follow any dataset of this project, and send it scores.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    tried_at = models.DateTimeField(null=True, blank=True, editable=False)
    traces_error = models.TextField(blank=True, editable=False)
    logs_error = models.TextField(blank=True, editable=False)

    objects = BackendQuerySet.as_manager()

    class Meta:
        verbose_name = "trace backend"
        ordering = ["name"]
        constraints = [one_of("kind", BackendKind)]
        triggers = [
            audited("trace_backend", masked=["key_id"], ignored=HEALTH_FIELDS),
            forget_secret("key_id", when_changed=["url", "kind"]),
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.kind not in VENDORS:
            return
        if (needed := self.vendor.needs) and not getattr(self, needed):
            raise ValidationError({needed: f"{self.get_kind_display()} needs this."})
        if "?" in self.url or "#" in self.url:
            raise ValidationError({"url": "Leave out everything from the ? or # on."})
        if self.send_logs and self.kind != BackendKind.OTLP:
            raise ValidationError({"send_logs": "Only an OTLP backend takes logs."})
        if self.share_datasets and not self.has_datasets:
            raise ValidationError({"share_datasets": "This has no datasets. Only Langfuse has."})

    @property
    def vendor(self) -> Vendor:
        return VENDORS[self.kind]

    @property
    def address(self) -> str:
        """Without the path for traces, of which people paste all, a part or nothing."""
        address, path = (self.url or self.vendor.home).rstrip("/"), self.vendor.path
        while not urlsplit(address).path.endswith(path):
            path = path.rpartition("/")[0]
        return address.removesuffix(path)

    @property
    def key_ref(self) -> SecretRef:
        try:
            origin = origin_of(self.address)
        except ValueError:
            origin = "nowhere"
        return SecretRef(self.key_id, f"trace backend {self.id} key for {origin}")

    @property
    def needs_key(self) -> bool:
        return bool(self.vendor.home)

    def headers(self) -> Headers:
        """For any request to its `address`. They hold the opened key."""
        if key := self.key_id and unseal(self.key_ref):
            return self.vendor.headers(self, key)
        if self.needs_key:
            raise Conflict(f"The trace backend {self} needs a key.", code="key_missing")
        return {}

    @property
    def has_datasets(self) -> bool:
        return self.kind == BackendKind.LANGFUSE

    def require_datasets(self, field: str | None = None) -> None:
        if not self.has_datasets:
            message = f"{self} has no datasets that a suite can follow. Only Langfuse has."
            raise Invalid(message, code="no_datasets", field=field)

    @property
    def error(self) -> str:
        return self.traces_error or (self.logs_error and f"Logs: {self.logs_error}")

    @property
    def status(self) -> str:
        if not self.enabled:
            return "off"
        return "failing" if self.error else "working" if self.tried_at else "untried"
