from django.apps import AppConfig

from agentconsole.sample import parts
from providers.tools.in_process import IN_PROCESS


class AgentconsoleConfig(AppConfig):
    name = "agentconsole"

    def ready(self) -> None:
        IN_PROCESS[parts.ADDRESS] = parts.parts_server
