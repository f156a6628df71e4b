"""The links from an agent to the servers whose tools it may call."""

from agents.document import BindingKeys
from agents.models import Agent, ToolBinding
from core.accounts.caller import Caller
from core.errors import Invalid
from core.writes import save_valid
from providers.tools.models import Server


def bind_servers(caller: Caller, agent: Agent, wanted: list[BindingKeys]) -> None:
    """A binding that stays as it is needs no right to its server; a new or changed one does."""
    stored = ToolBinding.objects.filter(agent=agent).select_related("server")
    unwanted = {binding.server.name: binding for binding in stored}
    seen = set()
    for position, keys in enumerate(wanted):
        field = f"tools[{position}].server"
        if keys.server in seen:
            raise Invalid(f"“{keys.server}” is listed twice.", field=field)
        seen.add(keys.server)
        binding = unwanted.pop(keys.server, None) or ToolBinding(agent=agent)
        if binding.pk is None or binding.tools != keys.tools:
            server = Server.objects.visible_to(caller).filter(name=keys.server).first()
            if server is None:
                raise Invalid(f"There is no server “{keys.server}”.", field=field)
            binding.server = server
        binding.tools, binding.position = keys.tools, position
        save_valid(binding)
    for binding in unwanted.values():
        binding.delete()
