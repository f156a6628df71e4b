from importlib import import_module

from django.apps import AppConfig


class CredentialsConfig(AppConfig):
    name = "providers.tools.credentials"

    def ready(self) -> None:
        import_module("providers.tools.credentials.panels")  # on the server and account pages
