from importlib import import_module

from django.apps import AppConfig


class WorkflowsConfig(AppConfig):
    name = "agents.workflows"

    def ready(self) -> None:
        import_module("agents.workflows.starts.chained")  # any process may save or fire one
        import_module("agents.workflows.approvals")  # or settle one
        import_module("agents.workflows.leaving")
