from django.apps import AppConfig
from django.db.backends.signals import connection_created

from agentconsole.operating.admission import check_first_connection
from agentconsole.sample import parts
from providers.tools.in_process import IN_PROCESS


class AgentconsoleConfig(AppConfig):
    name = "agentconsole"

    def ready(self) -> None:
        IN_PROCESS[parts.ADDRESS] = parts.parts_server
        connection_created.connect(check_first_connection)
