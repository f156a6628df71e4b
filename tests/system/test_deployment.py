"""The deployment guide, from an empty home to a restored backup, behind a real nginx with TLS."""

from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from tests.support.authority import serve_authority, serve_desk
from tests.support.deployment import Deployment
from tests.support.identity import CLIENT_ID, CLIENT_SECRET
from tests.support.product import until
from tests.support.scripted import script

pytestmark = [pytest.mark.full, pytest.mark.timeout(1200)]

KEY = "deployed-key-83f1"
LARGE = bytes(range(256)) * (30 << 12)  # 30 MiB


def test_the_guide_leads_from_an_empty_home_to_a_restored_backup(new_page, scripted, issuer):
    page = new_page(ignore_https_errors=True)
    with Deployment() as site, site.behind_nginx():
        site.start()
        until(lambda: f"{site.url}/sign-in/" in site.output, 10)
        plain_http_is_redirected_but_for_loopback(site)
        sign_in_and_connect_a_provider(site, page, scripted)
        assert "no issues" in site.follow("check")
        assert "FAIL" not in site.follow("doctor")

        streams_arrive_while_the_model_is_still_answering(site)
        file = large_files_pass_and_too_large_ones_get_our_error(site)
        addresses_in_answers_are_public(site)
        addresses_in_pages_are_public(site, page)
        sign_in_through_an_identity_provider(site, issuer)
        connect_to_a_tool_server(site, page)

        site.follow("backup")
        unused_link = site.follow("signin")
        site.stop()
        assert "Traceback" not in site.output
        nginx_logs_no_link(site, unused_link)

        site.move_to_the_second_home()
        site.follow("restore")
        site.start()
        the_conversation_goes_on(site, page, scripted)
        assert site.request("GET", file).content == LARGE
        assert "FAIL" not in site.follow("doctor")
        assert "Traceback" not in site.output


def plain_http_is_redirected_but_for_loopback(site):
    with site.client() as client:
        moved = client.get(f"{site.plain_url}/chat/?agent=a")
        assert moved.headers["Location"] == f"{site.url}/chat/?agent=a"
        assert client.get(f"{site.direct_url}/readyz").status_code == 200
        assert client.get("/readyz").status_code == 200
        form = client.get("/sign-in/")
        assert form.headers["Strict-Transport-Security"] == "max-age=31536000"
        assert "Secure" in form.headers["Set-Cookie"]


def sign_in_and_connect_a_provider(site, page, scripted):
    page.goto(site.follow("signin"))
    assert page.url.startswith(f"{site.url}/admin/")
    page.get_by_label("Another server").check()
    page.get_by_label("API key").fill(KEY)
    page.get_by_label("Address").fill(scripted.base_url())
    page.get_by_role("button", name="Connect").click()
    page.locator("#listed").select_option("words-200-20")
    with page.expect_websocket(lambda socket: socket.url.startswith("wss://localhost:")):
        page.get_by_role("button", name="Say hello").click()
    expect(page.locator("agent-chat")).to_contain_text("w199")


def streams_arrive_while_the_model_is_still_answering(site):
    stalling = {"role": "user", "content": script({"words": 2, "delay_ms": 300_000})}
    body = {"model": "assistant", "messages": [stalling], "stream": True}
    with site.client(headers={"Authorization": f"Bearer {site.token}"}) as client:
        for path in ("/v1/chat/completions", "/chat"):
            with client.stream("POST", path, json=body) as stream:
                lines = stream.iter_lines()
                assert any("w0" in line for line in lines)
                run = f"/runs/{stream.headers['X-Run-Id']}"
                assert site.api("GET", run)["status"] == "running"
                site.api("POST", f"{run}/cancel")


def large_files_pass_and_too_large_ones_get_our_error(site):
    form = {"data": {"scope": "/scans"}, "files": {"file": ("scan.pdf", LARGE)}}
    file = f"/documents/{site.api('POST', '/documents', **form)['id']}/file"
    assert site.request("GET", file).content == LARGE
    refused = site.request("POST", "/runs", content=LARGE)
    assert refused.status_code == 413
    assert "over the limit" in refused.json()["error"]["message"]
    return file


def addresses_in_answers_are_public(site):
    site.api("POST", "/users", {"username": "buyer"})
    following = site.api("GET", "/users?limit=1")["next"]
    assert following.startswith(f"{site.url}/api/v1/users?")
    for link in ("sign-in-link", "invitation"):
        assert site.api("POST", f"/users/buyer/{link}")["url"].startswith(f"{site.url}/sign-in/")

    forged = {"X-Forwarded-Host": "127.0.0.1", "X-Forwarded-Proto": "http", "X-Forwarded-Port": "1"}
    forged["Daphne-Root-Path"] = "/api"
    assert site.api("GET", "/users?limit=1", headers=forged)["next"] == following

    with site.client(headers={"Authorization": f"Bearer {site.token}"}) as client:
        asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers = {"Origin": site.url, "Accept": "application/json, text/event-stream"}
        assert "agent__assistant" in client.post("/mcp", json=asked, headers=headers).text
        for path in ("/", "/admin", "/admin/login/", "/sign-in", f"/account/?{'a' * 15_000}"):
            assert client.get(path, follow_redirects=True).url.copy_with(query=None) == (
                f"{site.url}/sign-in/"
            )


def addresses_in_pages_are_public(site, page):
    agent, buyer = site.api("GET", "/agents/assistant"), site.api("GET", "/users/buyer")
    page.goto(f"{site.url}/admin/agents/agent/{agent['id']}/change/")
    expect(page.locator("#snippet-curl")).to_contain_text(f"curl {site.url}/v1/")
    expect(page.locator("#snippet-mcp")).to_contain_text(f'"{site.url}/mcp"')
    for button in ("Make a sign-in link", "Invite"):  # each posts a form
        page.goto(f"{site.url}/admin/accounts/user/{buyer['id']}/change/")
        page.get_by_role("button", name=button, exact=True).click()
        expect(page.locator("#secret")).to_contain_text(f"{site.url}/sign-in/")


def sign_in_through_an_identity_provider(site, issuer):
    provider = {"name": "work", "issuer": issuer.url, "client_id": CLIENT_ID}
    site.api("POST", "/identity-providers", {**provider, "require_group": False})
    site.api("PUT", "/identity-providers/work/secret", {"client_secret": CLIENT_SECRET})
    with site.client() as client:
        leaving = client.get("/sign-in/oidc/work/").headers["Location"]
        back = issuer.approve(leaving, {"sub": "1", "preferred_username": "clerk"})
        assert back.startswith(f"{site.url}/sign-in/oidc/work/callback?")
        assert client.get(back, follow_redirects=True).url == f"{site.url}/chat/"


def connect_to_a_tool_server(site, page):
    with serve_authority() as authority, serve_desk(authority) as desk:
        site.api("POST", "/servers", {"name": "desk", "url": desk.url})
        oauth = {"grant": "authorization_code", "authorization_server": authority.url}
        site.api("PUT", "/servers/desk/auth", {"oauth": oauth})
        site.request("POST", "/servers/desk/sync")  # which puts it on the account page
        page.goto(f"{site.url}/account/")
        page.get_by_role("button", name="Connect desk", exact=True).click()
        page.get_by_label("Who").fill("clerk")
        [callback] = parse_qs(urlsplit(page.url).query)["redirect_uri"]
        assert callback.startswith(f"{site.url}/oauth/callback/")
        page.get_by_role("button", name="Allow").click()
        expect(page.get_by_role("heading", name="Connected to desk")).to_be_visible()


def nginx_logs_no_link(site, link):
    with site.client() as client:
        client.get(link.replace(site.url, site.plain_url))
        assert [client.get(url).status_code for url in (link, "/healthz")] == [502, 502]
    logs = "".join(log.read_text() for log in site.nginx_folder.glob("*.log"))
    assert "GET /healthz" in logs
    assert "/sign-in/" not in logs


def the_conversation_goes_on(site, page, scripted):
    first = site.api("GET", "/conversations")["results"][-1]
    page.goto(f"{site.url}/chat/{first['id']}")
    expect(page.locator(".answer")).to_contain_text("w199")
    field = page.get_by_role("textbox", name="Message")
    field.fill(script({"text": "Back again."}))
    field.press("Enter")
    expect(page.locator(".answer").last).to_contain_text("Back again.")
    assert scripted.requests()[-1]["headers"]["authorization"] == f"Bearer {KEY}"
