"""What people do with their own notices and channels."""

from dataclasses import dataclass

from django.db.models.functions import Now

from core import webhooks
from core.accounts.caller import Caller
from core.accounts.models import User
from core.errors import AppError, Invalid
from core.notices.delivering import deliver
from core.notices.models import Channels, Notice
from core.vault.sealing import seal, unseal
from core.writes import configuring


@dataclass(frozen=True, slots=True)
class Tested:
    ok: bool
    message: str


def mark_read(caller: Caller, notice: Notice | None = None) -> None:
    """One notice, or with none all of them."""
    unread = Notice.objects.visible_to(caller).unread()
    (unread.filter(id=notice.id) if notice else unread).update(read_at=Now())


def choose_email(caller: Caller, is_wanted: bool) -> None:
    with configuring(caller):
        Channels.objects.update_or_create(user_id=caller.user_id, defaults={"email": is_wanted})


def choose_webhook(caller: Caller, url: str, secret: str = "") -> None:
    """With no `url` there is none. With no `secret`, the address keeps the one that it has."""
    with configuring(caller):
        channels = Channels.of(caller.user_id)
        if url == channels.webhook_url and not secret:
            return
        if url and not secret:
            raise Invalid("A new address needs a secret.", field="webhook.secret")
        if url:
            webhooks.check(webhooks.Receiver(url, secret, caller.is_admin), "webhook")
        channels.webhook_url = url
        channels.webhook_secret = seal(secret, channels.secret_ref.purpose) if url else None
        channels.save()


def has_secret_for(caller: Caller, url: str) -> bool:
    channels = Channels.of(caller.user_id)
    return url == channels.webhook_url and unseal(channels.secret_ref) is not None


def try_channel(caller: Caller, channel: str) -> Tested:
    """Sends a notice that is not stored, at once and only once."""
    notice = Notice(
        recipient=User.objects.get(id=caller.user_id),
        type="notice.test",
        title="A test from agentconsole",
        body="Your notices will arrive like this one.",
    )
    try:
        deliver(notice, channel)
    except AppError as error:
        return Tested(False, error.message)
    return Tested(True, "The test was sent, and accepted.")
