"""The trail that heads each page."""

from typing import Any

from django import template
from django.conf import settings

register = template.Library()


@register.filter
def heading(part: dict[str, Any]) -> Any:
    """A list is called what the sidebar calls it, which need not be its model's name."""
    console: dict[str, Any] = settings.UNFOLD
    groups = console["SIDEBAR"]["navigation"]
    titles = {page["link"]: page["title"] for group in groups for page in group["items"]}
    return titles.get(str(part.get("link")), part["title"])
