from importlib import import_module

from django.apps import AppConfig


class ChatConfig(AppConfig):
    name = "agents.chat"

    def ready(self) -> None:
        import_module("agents.chat.browser.tabs")  # which listens for deactivations
