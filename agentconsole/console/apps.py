from django.conf import settings
from django.contrib import admin
from django.contrib.admin.apps import SimpleAdminConfig


class AdminConfig(SimpleAdminConfig):
    """Django's admin, whose pages a worker loads only if it has to make a link: see urls.py."""

    def ready(self) -> None:
        super().ready()
        if settings.SERVES_PAGES:
            admin.autodiscover()
