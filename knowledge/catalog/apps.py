from importlib import import_module

from django.apps import AppConfig


class CatalogConfig(AppConfig):
    name = "knowledge.catalog"

    def ready(self) -> None:
        import_module("knowledge.catalog.retrieval.versions")  # which listens for saved catalogs
        import_module("knowledge.catalog.retrieval.jobs")  # and this for uploaded rows too
