"""Headers, identity and client credentials: what an admin saves, and where it goes."""

from core.vault.models import Secret
from tests.support.authority import CLIENT_ID, CLIENT_SECRET, serve_desk
from tests.support.cast import Person
from tests.support.console import words

AUTH = "/servers/desk/auth"
NOTHING = {"has_token": False, "header_names": [], "oauth": None, "identity_origins": []}


def shared(authority, **changes):
    client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
    issuer = {"authorization_server": authority.url}
    return {"oauth": {"grant": "client_credentials", **client, **issuer, **changes}}


def test_headers_always_go_and_identity_only_to_a_listed_origin(office, admin):
    zoe = Person("zoë", "member", "meridian", "atlas")
    with serve_desk() as desk:
        office.open(desk.url, {"token": "t-1", "headers": {"X-Api-Key": " k-1 "}})
        assert office.whoami(zoe) == "You are anybody."
        sent = {(seen["authorization"], seen["x-api-key"]) for seen in desk.seen}
        assert sent == {("Bearer t-1", "k-1")} and "agentconsole-user" not in str(desk.seen)

        admin.api("PUT", AUTH, {"identity_origins": [desk.url], "token": None})
        office.whoami(zoe)
        last = desk.seen[-1]
        assert (last["x-agentconsole-user"], last["x-api-key"]) == ("zo%C3%AB", "k-1")
        assert last["x-agentconsole-user-organizations"] == "atlas,meridian"
        assert "authorization" not in last and zoe.token not in str(desk.seen)


def test_the_host_of_an_openapi_document_is_sent_nothing(office, admin):
    with serve_desk() as library, serve_desk() as service:
        auth = {"headers": {"X-Api-Key": "k-1"}, "identity_origins": [service.origin]}
        office.open(f"{library.origin}/openapi.json", auth, kind="openapi", base_url=service.origin)
        assert office.whoami(admin) == "You are anybody."
        assert [(s["x-api-key"], s["x-agentconsole-user"]) for s in service.seen] == [
            ("k-1", "admin")
        ]
        assert library.seen and not any(name.startswith("x-") for s in library.seen for name in s)


def test_one_client_token_serves_everybody_until_it_is_refused(office, desk, admin, member):
    authority = office.authority
    office.open(desk.url, shared(authority, scopes=["desk read"]))
    assert office.whoami(admin) == office.whoami(member) == "You are desk."
    assert [(f["scope"], f["resource"]) for f in authority.asked] == [("desk read", desk.url)]
    authority.access.clear()
    assert office.whoami(member) == "You are desk." and len(authority.asked) == 2

    admin.api("PUT", AUTH, shared(authority, scopes=["desk read"], client_secret="wrong"))
    assert "refused the client ID or secret" in office.notes(member)["server_unavailable"]


def test_an_api_without_metadata_takes_a_token_address(office, desk, member):
    authority = office.authority
    auth = shared(authority, authorization_server="", token_url=f"{authority.url}/token")
    office.open(f"{desk.origin}/openapi.json", auth, kind="openapi")
    assert office.whoami(member) == "You are desk."
    assert (authority.paths, authority.asked) == (
        ["/token"],
        [{"grant_type": "client_credentials"}],
    )


def test_secrets_are_never_shown_and_go_with_the_address(office, desk, admin, author):
    office.open(desk.url, {**shared(office.authority), "headers": {"X-Api-Key": "k-1-hush"}})
    office.whoami(admin)
    shown = admin.api("GET", AUTH)
    assert shown["header_names"] == ["X-Api-Key"] and shown["oauth"]["has_client_secret"]
    admin.api("PUT", AUTH, shown)  # what was read can be sent back, and loses nothing
    assert admin.api("GET", AUTH) == shown
    page = f"/admin/tools/server/{admin.api('GET', '/servers/desk')['id']}"
    pages = [admin.browser.get(f"{page}/{view}/").text for view in ("change", "authentication")]
    assert all("X-Api-Key" in text for text in pages)
    readable = str(
        [shown, pages, admin.api("GET", "/audit-log"), *Secret.objects.values("envelope")]
    )
    assert not any(
        secret in readable for secret in (CLIENT_SECRET, "hush", *office.authority.access)
    )
    author.refused(403, "GET", AUTH)
    assert author.browser.post(f"{page}/authentication/").status_code == 403
    assert "X-Api-Key" not in author.browser.get(f"{page}/change/").text

    secrets = Secret.objects.filter(purpose__startswith="server ")
    assert secrets.count() == 3
    admin.api("PATCH", "/servers/desk", {"url": f"{desk.origin}/other"})
    assert admin.api("GET", AUTH) == NOTHING and secrets.count() == 0


def test_mistakes_are_named_and_change_nothing(world, admin, authority):
    world.server(f"{authority.url}/mcp", "desk")
    admin.api("PUT", AUTH, shared(authority))
    before, elsewhere = admin.api("GET", AUTH), f"{authority.url}/other"
    moved = {"oauth": {**before["oauth"], "authorization_server": elsewhere}}
    for body, cause in [
        ({}, "Give token"),
        ({"token": ""}, "token"),
        ({"token": "t", **shared(authority)}, "not both"),
        ({"token": "t", "headers": {"X-Key": "a\r\nb"}}, "line break"),
        ({"headers": {"X Key": "a"}}, "one word"),
        ({"headers": {"X-Key": "a", "x-key": "b"}}, "twice"),
        ({"headers": {"Host": "a"}}, "set by the product"),
        ({"headers": {"x-agentconsole-user": "admin"}}, "set by the product"),
        ({"headers": {"Authorization": "Basic a"}}, "already fills"),
        ({"identity_origins": ["*"]}, "starts with http"),
        ({"identity_origins": ["http://other.invalid"]}, "called only at"),
        ({"oauth": {}}, "grant"),
        (shared(authority, authorization_server=""), "Name where"),
        (shared(authority, token_url="ftp://x"), "token_url"),
        (shared(authority, scopes=['"']), "scopes"),
        (shared(authority, grant="authorization_code", token_url=elsewhere), "authorization_url"),
        (moved, "same client at the same address"),
    ]:
        assert cause in admin.refused(400, "PUT", AUTH, body), body
    assert admin.api("GET", AUTH) == before
    admin.api("PUT", AUTH, {"token": "t"})
    assert admin.api("GET", AUTH) == {**NOTHING, "has_token": True}
    admin.api("DELETE", AUTH)
    assert admin.api("GET", AUTH) == NOTHING


def test_the_page_saves_and_keeps_what_is_left_empty(world, admin, authority):
    server = admin.api("POST", "/servers", {"name": "desk", "url": f"{authority.url}/mcp"})
    page, typed = f"/admin/tools/server/{server['id']}/authentication/", shared(authority)["oauth"]
    assert "checked" not in str(admin.browser.get(page).context["form"]["sends_identity"])
    refused = admin.browser.post(page, {**typed, "headers": "X-Key hush"})
    assert "as Name: value" in words(refused)
    assert "hush" not in refused.text and CLIENT_SECRET not in refused.text

    headers = "X-Key: a:b\r\n\r\n X-Team : c"
    admin.browser.post(page, {**typed, "headers": headers, "sends_identity": "on"})
    assert admin.browser.post(page, {**typed, "client_secret": "", "sends_identity": "on"}).url
    saved = admin.api("GET", AUTH)
    assert saved["header_names"] == ["X-Key", "X-Team"] and saved["oauth"]["has_client_secret"]
    assert saved["identity_origins"] == [authority.url]
    admin.browser.post(page, {"grant": "", "remove_headers": "on"})
    assert admin.api("GET", AUTH) == NOTHING
