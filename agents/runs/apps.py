from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "agents.runs"

    def ready(self) -> None:
        import_module("agents.runs.attachments.services")  # for its signal
        import_module("agents.runs.memories.keeping")  # likewise
        import_module("agents.runs.leaving")
