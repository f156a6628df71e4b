from django.template import Library

from agents.runs.attachments.uploads import MAX_ATTACHMENT_BYTES

register = Library()


@register.simple_tag
def max_attachment_bytes() -> int:
    """So that a page can refuse a file without first sending it."""
    return MAX_ATTACHMENT_BYTES
