"""One attempt to get a notice to a person, on one channel."""

from asgiref.sync import async_to_sync

from core import webhooks
from core.jobs.running import release_connection
from core.notices.mail import send_mail
from core.notices.models import Channel, Channels, Notice
from core.vault.sealing import unseal


def deliver(notice: Notice, channel: str) -> None:
    """Goes by the recipient's addresses and role as they are now. Failure is an AppError."""
    # With the time, because the ids of two installations may meet at one receiver.
    delivery_id = f"notice_{notice.id or 'test'}_{notice.created_at:%Y%m%d%H%M%S%f}"
    if channel == Channel.EMAIL:
        release_connection()
        send_mail(notice, delivery_id)
    else:
        _post(notice, delivery_id)


def _post(notice: Notice, delivery_id: str) -> None:
    channels = Channels.of(notice.recipient_id)
    if not channels.webhook_url:
        raise webhooks.Undelivered("No address is saved.", retryable=False)
    if (secret := unseal(channels.secret_ref)) is None:
        raise webhooks.Undelivered("Its secret does not open. Save a new one.", retryable=False)
    receiver = webhooks.Receiver(channels.webhook_url, secret, notice.recipient.caller.is_admin)
    told = {
        "id": notice.id,
        "recipient": notice.recipient.username,
        "title": notice.title,
        "body": notice.body,
        "links": notice.public_links,
        "data": notice.data,
    }
    event = webhooks.Event(delivery_id, notice.type, notice.created_at, told)
    release_connection()
    async_to_sync(webhooks.send)(receiver, event)
