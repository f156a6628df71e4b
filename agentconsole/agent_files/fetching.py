from urllib.parse import quote

from agentconsole.agent_files.sources import BASE_KEY, BASE_PREFIX
from agentconsole.client.api import Client, Refused
from providers.messages import Json


def fetch(client: Client, collection: str, name: str) -> Json:
    """The document of an agent, a suite or a workflow, led by the ETag that it has now."""
    response = client.request("GET", f"/api/v1/{collection}/{quote(name, safe='')}/document")
    tag = response.headers["ETag"].removeprefix("W/").strip('"')
    return {BASE_KEY: BASE_PREFIX + tag} | response.json()


def rows_if_any(client: Client, collection: str) -> list[Json]:
    try:
        return list(client.rows(f"/api/v1/{collection}"))
    except Refused as error:
        if error.status == 404:  # an installation from before there were such things
            return []
        raise
