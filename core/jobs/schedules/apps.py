from importlib import import_module

from django.apps import AppConfig


class SchedulesConfig(AppConfig):
    name = "core.jobs.schedules"

    def ready(self) -> None:
        import_module("core.jobs.schedules.services")  # which listens for deactivations
