from django.apps import AppConfig
from django.conf import settings

from providers import local


class ProvidersConfig(AppConfig):
    name = "providers"

    def ready(self) -> None:
        local.cache_folder = settings.MODEL_CACHE
