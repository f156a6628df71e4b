"""How any part of the product tells people something."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import transaction
from django.db.models.functions import Now
from django.utils.text import Truncator

from core.accounts.models import Role, User
from core.jobs import enqueue
from core.notices import mail
from core.notices.jobs import deliver_notice
from core.notices.models import Channel, Channels, Notice
from core.text import storable, storable_json

MAX_TITLE_CHARS = 200
MAX_BODY_CHARS = 5000


@dataclass(frozen=True, slots=True)
class Link:
    label: str
    path: str  # of a page of ours


@dataclass(frozen=True, slots=True)
class News:
    type: str  # `subject.event`, by which a webhook's receiver tells notices apart
    key: str  # nobody is sent two notices with the same one
    title: str
    body: str = ""
    links: Sequence[Link] = ()
    data: Mapping[str, Any] = field(default_factory=dict)


@transaction.atomic
def send_notice(recipient_ids: Iterable[int | None], news: News) -> list[Notice]:
    """Stores it for each active recipient, in the current transaction, and queues its deliveries.

    Name only people who may read what it says. Returns the notices that are new.
    """
    fields = {
        "type": news.type,
        # One line, since it becomes a mail's Subject.
        "title": Truncator(" ".join(storable(news.title).split())).chars(MAX_TITLE_CHARS),
        "body": Truncator(storable(news.body)).chars(MAX_BODY_CHARS),
        "links": storable_json([asdict(link) for link in news.links]),
        "data": storable_json(dict(news.data)),
    }
    sent = []
    for person in User.objects.filter(id__in=list(recipient_ids), is_active=True):
        notice, is_new = Notice.objects.get_or_create(
            recipient=person, key=news.key, defaults=fields
        )
        if is_new:
            _queue_deliveries(notice)
            sent.append(notice)
    return sent


def retire_notice(recipient_id: int | None, key: str) -> None:
    """What it asked for has been settled, so it no longer counts as unread."""
    Notice.objects.filter(recipient_id=recipient_id, key=key).unread().update(read_at=Now())


def admin_ids() -> list[int]:
    return list(User.objects.filter(role=Role.ADMIN).values_list("id", flat=True))


def _queue_deliveries(notice: Notice) -> None:
    person, chosen = notice.recipient, Channels.of(notice.recipient_id)
    is_wanted = {
        Channel.EMAIL: chosen.email and not mail.obstacle_for(person),
        Channel.WEBHOOK: bool(chosen.webhook_url),
    }
    for channel in filter(is_wanted.get, Channel):
        delivery = notice.deliveries.create(channel=channel)
        subject = f"{channel.label} to {person}"
        enqueue(deliver_notice, person.caller, subject=subject, delivery_id=delivery.id)
