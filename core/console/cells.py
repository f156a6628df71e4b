"""Values as a list or a page shows them."""

from datetime import datetime
from typing import Literal

from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

Tone = Literal["plain", "accent", "good", "warn", "bad"]


def badge(text: object, tone: Tone = "plain") -> SafeString:
    return format_html('<span class="ac-badge ac-{}">{}</span>', tone, text)


def code(text: object) -> SafeString:
    return format_html('<code class="ac-code">{}</code>', text)


def moment(when: datetime) -> SafeString:
    """In the reader's time zone."""
    local = timezone.localtime(when)
    return format_html(
        '<time datetime="{}" title="{}">{}</time>',
        local.isoformat(),
        dateformat.format(local, "H:i:s e"),
        dateformat.format(local, "j M Y, H:i"),
    )
