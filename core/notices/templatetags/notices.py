"""Unfold loads every tag library while `core.console` is being imported, so this cannot use it."""

from django import template

from core.accounts.models import User
from core.notices.models import Notice

register = template.Library()


@register.simple_tag
def unread_notices(person: User) -> int:
    return Notice.objects.filter(recipient=person).unread().count()
