from django.conf import settings
from django.db import models

from agents.runs.models.run import Run
from core.idempotency import MAX_KEY_LENGTH
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef


class Start(models.Model):
    """The request for a run that nobody waits for: what its worker needs, and a retry matches."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    idempotency_key = models.CharField(max_length=MAX_KEY_LENGTH, blank=True)
    fingerprint = models.TextField(help_text="Of the request. Keyed, since that holds a secret.")
    token_id = models.BigIntegerField(null=True, help_text="Of the token that asked, if one did.")
    pin = models.TextField(blank=True, help_text="What followed the agent's name, such as @draft.")
    instructions = models.TextField(blank=True)
    use_tools = models.BooleanField()
    locale = models.TextField(blank=True)
    timezone = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_start_per_idempotency_key",
                fields=["user", "idempotency_key"],
                condition=~models.Q(idempotency_key=""),
            )
        ]

    def __str__(self) -> str:
        return f"start of {self.run_id}"


class Webhook(models.Model):
    """Where the end of one run is reported."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="+")
    url = models.TextField()
    secret = secret_field()
    allow_private = models.BooleanField(help_text="An admin entered the address.")
    awaits_end = models.BooleanField(default=True, help_text="Until a job is queued to send it.")

    class Meta:
        indexes = [
            models.Index(
                fields=["run"], name="webhooks_awaiting_an_end", condition=models.Q(awaits_end=True)
            )
        ]
        triggers = [forget_secret("secret_id", when_changed=["url"])]

    def __str__(self) -> str:
        return f"webhook of {self.run_id}"

    @property
    def secret_ref(self) -> SecretRef:
        return SecretRef(self.secret_id, f"webhook:{self.run_id}")
