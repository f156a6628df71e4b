import json

from providers.tools.models import Server
from tests.support.console import submit, words

URL = "http://127.0.0.1:9/a//b/mcp"
DOCS = f'"docs": {{"url": "{URL}"}}'
PASTED = [
    f'{{"mcpServers": {{{DOCS}}}, "theme": "dark"}}',
    f'\ufeff{{\r\n // ours\r\n "mcpServers": {{ /* "one" */ {DOCS},\r\n}},\r\n}}',
    f'```json\n{{"servers": {{{DOCS}}}, "inputs": []}}\n```',
    f'{{"mcp": {{"servers": {{{DOCS}}}}}}}',
    f'"mcpServers": {{{DOCS}}}',
    f"{DOCS},",
    json.dumps({"docs": {"type": "streamable-http", "serverUrl": URL}}),
]


def test_json_is_taken_as_people_paste_it(admin):
    for text in PASTED:
        assert admin.api("POST", "/servers/import", raw=text.encode())["created"] == ["docs"]
        server = admin.api("GET", "/servers/docs")
        assert (server["url"], server["transport"]) == (URL, "http")
        admin.api("DELETE", "/servers/docs")


def test_headers_are_sealed_and_sent(admin, guarded_mcp_server):
    token = guarded_mcp_server.token
    headers = {"Authorization": f"Bearer {token}", "X-Team": "hush"}
    entries = {
        "My Tools": {"url": guarded_mcp_server.url, "headers": headers, "autoApprove": []},
        "old": {"url": "http://127.0.0.1:9/sse", "disabled": True},
    }
    page = submit(admin, "/admin/tools/server/import/", json=json.dumps({"mcpServers": entries}))
    assert "“My Tools” is named my-tools" in words(page) and "ignored autoApprove" in words(page)
    assert admin.api("POST", "/servers/my-tools/sync")["tools"]
    assert admin.api("GET", "/servers/my-tools/auth")["header_names"] == ["X-Team"]
    old = admin.api("GET", "/servers/old")
    assert (old["transport"], old["enabled"]) == ("sse", False)
    assert token not in str(list(Server.objects.values()))


def test_one_bad_server_imports_none(admin, author, world):
    world.server(URL, "taken")
    for status, name, entry, cause in [
        (409, "taken", {"url": URL}, "already exists"),
        (400, "b", {"command": "npx", "args": ["-y", "thing"]}, "AGENTCONSOLE_STDIO_COMMANDS"),
        (400, "b", {"url": URL, "headers": {"X-Key": "${input:key}"}}, "${input:key}"),
        (400, "b", {"url": URL, "type": "websocket"}, "type"),
        (400, "b", {"url": URL, "env": {"A": "b"}}, "env"),
        (400, "b", {"url": "ftp://x"}, "url"),
        (400, "b", [], "object"),
    ]:
        body = {"mcpServers": {"good": {"url": URL}, name: entry}}
        message = admin.refused(status, "POST", "/servers/import", body)
        assert cause in message and message.startswith(f"“{name}”")
    assert admin.listed("/servers") == ["taken"]
    for text, cause in [("", "JSON"), ("{}", "no server"), (json.dumps({"url": URL}), "a name")]:
        assert cause in admin.refused(400, "POST", "/servers/import", raw=text)
    author.refused(403, "POST", "/servers/import", raw=PASTED[0])
    assert author.browser.get("/admin/tools/server/import/").status_code == 403
