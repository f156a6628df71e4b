from importlib import import_module

from django.apps import AppConfig


class EvalsConfig(AppConfig):
    name = "evals"

    def ready(self) -> None:
        import_module("evals.gates.guard")  # in every process, since any may publish
