from tests.support.product import free_port
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes


def test_sync_lists_a_servers_tools(world, author, mcp_server):
    tools = author.api("POST", f"/servers/{world.server(mcp_server.url)}/sync")["tools"]
    by_name = {tool["name"]: tool for tool in tools}
    assert by_name["add"]["input_schema"]["required"] == ["a", "b"]
    assert (by_name["add"]["read_only"], by_name["remember"]["read_only"]) == (True, False)


def test_a_server_is_saved_and_bound_without_being_reached(world, admin):
    server = world.server(f"http://127.0.0.1:{free_port()}/mcp")
    world.agent(tools=[{"server": server}])
    assert server in admin.refused(502, "POST", f"/servers/{server}/sync")
    assert "tool binding" in admin.refused(409, "DELETE", f"/servers/{server}")


def test_a_token_reaches_its_server_until_the_address_changes(
    world, admin, door, guarded_mcp_server
):
    server = world.server(guarded_mcp_server.url)
    agent, path = world.agent(tools=[{"server": server}]), f"/servers/{server}"
    assert note_codes(door.run(admin, agent, "hello")) == ["server_unavailable"]
    admin.api("PUT", f"{path}/auth", {"token": guarded_mcp_server.token})
    assert door.run(admin, agent, script(call("add", a=2, b=40), ECHO))["text"] == "42"
    shown = admin.api("GET", path)
    assert shown["has_token"] and guarded_mcp_server.token not in str(shown)
    assert not admin.api("PATCH", path, {"url": f"{guarded_mcp_server.url}/"})["has_token"]


def test_only_the_listed_organizations_bind_a_server(world, admin, author, outsider, mcp_server):
    server = world.server(mcp_server.url, organizations=["meridian"])
    document = {"description": "x", "model": world.model(), "tools": [{"server": server}]}
    assert "tools[0].server" in outsider.refused(400, "PUT", "/agents/a/document", document)
    outsider.refused(404, "POST", f"/servers/{server}/sync")
    assert admin.listed("/agents") == admin.listed("/prompts") == []
    author.api("PUT", "/agents/a/document", document)
    assert author.api("GET", f"/servers/{server}")["url"] == ""
    author.refused(403, "PUT", f"/servers/{server}/auth", {"token": "x"})


def test_deleting_an_organization_cannot_open_a_server_to_everyone(world, admin, mcp_server):
    admin.api("POST", "/organizations", {"name": "team"})
    server = world.server(mcp_server.url, organizations=["team"])
    admin.refused(409, "DELETE", "/organizations/team")
    admin.api("DELETE", f"/servers/{server}")
    admin.api("DELETE", "/organizations/team")


def test_a_binding_that_an_admin_made_can_be_kept_but_not_widened(
    world, author, outsider, mcp_server
):
    server = world.server(mcp_server.url, organizations=["elsewhere"])
    agent = world.agent(by=author)
    world.edit(agent, tools=[{"server": server, "tools": ["add"]}])
    path = f"/agents/{agent}/document"
    author.api("PUT", path, {**author.api("GET", path), "description": "New."})
    author.refused(400, "PUT", path, {"tools": [{"server": server}]})
