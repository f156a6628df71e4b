from typing import Any

from django import template
from django.conf import settings

register = template.Library()


@register.inclusion_tag("chat/snippets.html", takes_context=True)
def snippets(context: template.RequestContext, agent: str) -> dict[str, Any]:
    """How a program calls this agent, ready to paste."""
    url = settings.PUBLIC_URL or context.request.build_absolute_uri("/").rstrip("/")
    return {"agent": agent, "url": url}
