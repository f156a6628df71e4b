from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from core.accounts.caller import Caller
from core.accounts.models import audited
from core.fields import one_of
from core.vault.models import forget_secret, secret_field
from core.vault.sealing import SecretRef


class NoticeQuerySet(models.QuerySet["Notice"]):
    def visible_to(self, caller: Caller) -> Self:
        """A notice is its recipient's alone, even to an admin."""
        return self.filter(recipient_id=caller.user_id)

    def unread(self) -> Self:
        return self.filter(read_at=None)


class Notice(models.Model):
    recipient = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False
    )
    key = models.TextField()
    type = models.TextField(help_text="Such as `schedule.failed`.")
    title = models.TextField()
    body = models.TextField(blank=True)
    links = models.JSONField(default=list)  # {label, path}, the most useful first
    data = models.JSONField(default=dict, help_text="Its facts, for programs.")
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(fields=["recipient", "key"], name="one_notice_per_key")
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("notice", args=[self.id])

    @property
    def is_read(self) -> bool:
        return self.read_at is not None

    @property
    def public_links(self) -> list[dict[str, str]]:
        """For readers outside the console. Paths, if the installation has no address."""
        origin = settings.PUBLIC_URL
        return [{"label": link["label"], "url": origin + link["path"]} for link in self.links]


class Channel(models.TextChoices):
    EMAIL = "email", "E-mail"
    WEBHOOK = "webhook", "Webhook"


class DeliveryStatus(models.TextChoices):
    QUEUED = "queued"
    SENT = "sent"
    FAILED = "failed"


class Delivery(models.Model):
    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries")
    channel = models.TextField(choices=Channel)
    status = models.TextField(choices=DeliveryStatus, default=DeliveryStatus.QUEUED)
    problem = models.TextField(blank=True, help_text="Why the latest attempt failed.")

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "deliveries"
        constraints = [one_of("channel", Channel), one_of("status", DeliveryStatus)]

    def __str__(self) -> str:
        return f"{self.notice}, by {self.channel}"


class Channels(models.Model):
    """Where a person's notices go besides the console. With no row, the defaults hold."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    email = models.BooleanField(default=True)
    webhook_url = models.TextField(blank=True)
    webhook_secret = secret_field()

    class Meta:
        verbose_name_plural = "channels"
        triggers = [
            audited(
                "notice_channels",
                subject="(SELECT username FROM accounts_user WHERE id = changed.user_id)",
                masked=["webhook_url", "webhook_secret_id"],
            ),
            forget_secret("webhook_secret_id", when_changed=["webhook_url"]),
        ]

    def __str__(self) -> str:
        return f"the channels of {self.user}"

    @classmethod
    def of(cls, user_id: int) -> "Channels":
        return cls.objects.filter(user_id=user_id).first() or cls(user_id=user_id)

    @property
    def secret_ref(self) -> SecretRef:
        return SecretRef(self.webhook_secret_id, f"notices:{self.user_id}:{self.webhook_url}")
