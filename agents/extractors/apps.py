from importlib import import_module

from django.apps import AppConfig


class ExtractorsConfig(AppConfig):
    name = "agents.extractors"

    def ready(self) -> None:
        import_module("agents.extractors.services")  # which listens for ready versions
