import os
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured

from core.cross_origin import open_to, parse_origins
from tests.support.mcp_server import serve

APP = "https://app.example.org"
ROUTES = ["/api/v1/agents", "/v1/chat/completions", "/chat", "/ag-ui/desk", "/mcp"]


def preflight(door, url, origin=APP):
    headers = {
        "Origin": origin,
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,x-conversation-id",
    }
    return door.http.options(url, headers=headers).headers


def test_origins_are_read_as_browsers_write_them():
    listed = [" HTTPS://App.example.org:443/", "", "http://localhost:3000", "http://[::1]:80"]
    assert parse_origins(listed) == [APP, "http://localhost:3000", "http://[::1]"]


@pytest.mark.parametrize("text", ["https://*.example.org", "null", "example.org", f"{APP}/page"])
def test_anything_else_is_refused(text):
    with pytest.raises(ImproperlyConfigured, match="AGENTCONSOLE_CORS_ORIGINS"):
        parse_origins([text])


def test_a_wildcard_stops_the_start():
    environment = {**os.environ, "AGENTCONSOLE_CORS_ORIGINS": f"{APP},*"}
    command = [sys.executable, "-c", "import agentconsole.settings"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode and "takes no wildcard" in done.stderr


def test_only_listed_origins_are_let_in_and_never_with_cookies(door, admin):
    from agentconsole.asgi import http

    assert "access-control-allow-origin" not in preflight(door, f"{door.url}/chat")
    with serve(open_to([APP], http)) as served:
        url = served.url.removesuffix("/mcp")
        for route in ROUTES:
            allowed = preflight(door, url + route)
            assert allowed["access-control-allow-origin"] == APP
            assert "authorization" in allowed["access-control-allow-headers"]
            assert "access-control-allow-credentials" not in allowed
            assert "access-control-allow-origin" not in preflight(door, url + route, f"{APP}:8443")
        assert "access-control-allow-origin" not in preflight(door, f"{url}/admin/")
        for token, status in [(admin.token, 200), ("wrong", 401)]:
            headers = {"Origin": APP, "Authorization": f"Bearer {token}"}
            response = door.http.get(f"{url}/v1/models", headers=headers)
            assert response.status_code == status
            assert response.headers["access-control-allow-origin"] == APP
            assert "X-Run-Id" in response.headers["access-control-expose-headers"]
