from typing import Self

from django.conf import settings
from django.db import models

from agents.workflows.models.workflow import Workflow
from core.accounts.caller import Caller
from core.accounts.models import audited
from core.fields import NAME_LENGTH, validate_name
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef


class WebhookQuerySet(models.QuerySet["Webhook"]):
    def visible_to(self, caller: Caller) -> Self:
        """Not to teammates: whoever can replace its secret can act as its owner."""
        if caller.is_admin:
            return self
        return self.filter(owner_id=caller.user_id) if caller.is_staff else self.none()


class Webhook(models.Model):
    """An address at which another system starts one workflow, as the webhook's owner."""

    name = models.CharField(max_length=NAME_LENGTH, unique=True, validators=[validate_name])
    workflow = models.ForeignKey(Workflow, models.CASCADE, related_name="webhooks")
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    enabled = models.BooleanField(default=True)
    sealed = secret_field()
    created_at = models.DateTimeField(auto_now_add=True)

    objects = WebhookQuerySet.as_manager()

    new_secret: str | None = None  # only on the copy that was just given one

    class Meta:
        ordering = ["name"]
        triggers = [
            audited("webhook", masked=["sealed_id"]),
            forget_secret("sealed_id", when_changed=["owner_id"]),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def path(self) -> str:
        return f"/api/v1/webhooks/{self.name}/runs"

    @property
    def secret_ref(self) -> SecretRef:
        return SecretRef(self.sealed_id, f"workflow webhook {self.id}")
