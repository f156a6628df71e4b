import os
import subprocess
import sys

import httpx2
import pytest
from django.core.asgi import get_asgi_application
from django.http import HttpResponse
from django.urls import path, reverse

from bench.product import AGENTCONSOLE
from core.public_address import PublicAddress, served_at

FORWARDED = {
    "Forwarded": "proto=https;host=other.example.org",
    "X-Forwarded-Host": "other.example.org",
    "X-Forwarded-Port": "444",
    "X-Forwarded-Proto": "https",
}


def own_address(request):
    return HttpResponse(request.build_absolute_uri(reverse(own_address)))


urlpatterns = [path("", own_address)]


@pytest.mark.urls(__name__)
@pytest.mark.parametrize(
    ("public", "host", "generated"),
    [
        ("https://a.example.org", "a.example.org", "https://a.example.org/"),
        ("https://A.example.org:443", "a.Example.org:443", "https://a.example.org/"),
        ("https://a.example.org:8443", "a.example.org", "https://a.example.org:8443/"),
        ("https://a.example.org:8443", "a.example.org:8443", "https://a.example.org:8443/"),
        ("https://[::1]:8443", "[::1]", "https://[::1]:8443/"),
        ("http://a.example.org:8080", "a.example.org", "http://a.example.org:8080/"),
        ("https://a.example.org", "127.0.0.1:8000", "http://127.0.0.1:8000/"),
        ("https://localhost:8443", "localhost:8000", "http://localhost:8000/"),
        (None, "localhost:8000", "http://localhost:8000/"),
    ],
)
async def test_only_the_public_address_changes_a_request(public, host, generated, settings):
    settings.ALLOWED_HOSTS, settings.MIDDLEWARE = ["*"], []
    application = served_at(public and PublicAddress.parse(public), get_asgi_application())
    transport = httpx2.ASGITransport(application, root_path="/forged")
    async with httpx2.AsyncClient(transport=transport) as client:
        response = await client.get("http://127.0.0.1/", headers={"Host": host, **FORWARDED})
    assert response.text == generated


@pytest.mark.parametrize(
    "url", ["a.example.org", "ftp://a", "https://", "https://a:x", "https://[", "https://bücher.de"]
)
def test_what_is_no_address_is_refused(url):
    with pytest.raises(ValueError):
        PublicAddress.parse(url)


def run(*command, **settings):
    environment = {**os.environ, "DJANGO_SETTINGS_MODULE": "agentconsole.settings", **settings}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", ["AGENTCONSOLE_URL", "AGENTCONSOLE_HSTS_SECONDS"])
def test_a_malformed_setting_stops_the_start(name):
    done = run(sys.executable, "-c", "import agentconsole.settings", **{name: "-1"})
    assert f"ImproperlyConfigured: {name}" in done.stderr


@pytest.mark.full
def test_the_deployment_checks_pass_with_https_and_not_without():
    check = (AGENTCONSOLE, "check", "--deploy", "--fail-level", "WARNING")
    secure = run(*check, AGENTCONSOLE_URL="https://a.example.org")
    assert (secure.returncode, secure.stderr) == (0, "")
    plain = run(*check, AGENTCONSOLE_URL="http://a.example.org")
    assert plain.returncode == 1
    assert "SESSION_COOKIE_SECURE" in plain.stderr
