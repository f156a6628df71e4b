from urllib.parse import quote

from agentconsole.agent_files.sources import BASE_KEY, BASE_PREFIX
from agentconsole.client.api import Client
from agents.document import Json


def fetch(client: Client, collection: str, name: str) -> Json:
    """The document of an agent or a suite, led by the ETag that it has now."""
    response = client.request("GET", f"/api/v1/{collection}/{quote(name, safe='')}/document")
    tag = response.headers["ETag"].removeprefix("W/").strip('"')
    return {BASE_KEY: BASE_PREFIX + tag} | response.json()
