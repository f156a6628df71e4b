import uuid
from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models import Agent
from agents.runs.models.conversation import Conversation
from agents.runs.models.message import Message
from core.accounts.caller import Caller
from knowledge.models import Chunk

MAX_FACT_LENGTH = 500


class MemoryQuerySet(models.QuerySet["Memory"]):
    def visible_to(self, caller: Caller) -> Self:
        """Their own. An admin is no exception."""
        return self.filter(owner_id=caller.user_id)

    def current(self) -> Self:
        return self.exclude(chunk=None)


class Memory(models.Model):
    """A fact that one agent remembers of one person."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    message = models.ForeignKey(Message, models.CASCADE, related_name="+")
    text = models.CharField(max_length=MAX_FACT_LENGTH)
    chunk = models.OneToOneField(
        Chunk,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Its entry in the index. Empty once it is superseded.",
    )
    said_at = models.DateTimeField(help_text="When the person said it, or corrected it.")
    corrected = models.BooleanField(default=False)

    objects = MemoryQuerySet.as_manager()

    class Meta:
        ordering = ["-said_at", "id"]
        verbose_name_plural = "memories"

    def __str__(self) -> str:
        return f"memory {self.id}"

    @property
    def superseded(self) -> bool:
        return self.chunk_id is None


class Reflection(models.Model):
    """How far an agent has reflected on a conversation."""

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    through = models.BigIntegerField(default=0, help_text="The id of the last message.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["conversation", "agent"], name="one_reflection_each")
        ]

    def __str__(self) -> str:
        return f"reflection through message {self.through}"


class Forgetting(models.Model):
    """A person took a fact back, so nothing that they said before may bring it up again."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Empty for everything.")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"forgetting at {self.at}"
