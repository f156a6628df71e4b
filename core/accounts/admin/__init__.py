from django.contrib import admin
from django.contrib.auth import admin as djangos_pages  # noqa: F401 - registers Group
from django.contrib.auth.models import Group

from core.accounts.admin import audit, people, tokens

__all__ = ["audit", "people", "tokens"]

admin.site.unregister(Group)  # Roles and organizations stand in for Django's groups.
