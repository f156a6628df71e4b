import pytest
from django.core.management import CommandError, call_command
from django.db import ProgrammingError, connection
from django.test import Client

from core.accounts.models import AuditEntry, Token


def bearer(token, path="/api/v1/users"):
    return Client().get(path, headers={"Authorization": f"Bearer {token}"})


def test_an_admin_manages_people_and_their_organizations(admin):
    admin.api("POST", "/organizations", {"name": "Parts desk"})
    row = {"username": "clerk@example.com", "role": "author", "organizations": ["Parts desk"]}
    made = admin.api("POST", "/users", row)
    assert made.items() >= {**row, "is_active": True}.items() and "password" not in made
    assert admin.api("PUT", "/users/clerk@example.com", made) == made
    assert admin.api("PATCH", "/users/clerk@example.com", {"organizations": []})["role"] == "author"
    admin.api("DELETE", "/users/clerk@example.com")
    admin.api("DELETE", "/organizations/Parts desk")
    assert admin.listed("/users", "username") == ["admin"]


def test_others_see_only_themselves_and_change_nobody(admin, author, member, outsider):
    for person in (author, member):
        me = person.user.username
        assert person.listed("/users", "username") == [me]
        assert person.listed("/organizations") == ["meridian"]
        person.refused(404, "GET", "/users/admin")
        person.refused(403, "PATCH", f"/users/{me}", {"role": "admin"})
        person.refused(403, "POST", "/users", {"username": "new"})
        person.refused(403, "DELETE", "/organizations/meridian")
        person.refused(404, "DELETE", "/organizations/elsewhere")
        person.refused(403, "POST", f"/users/{me}/sign-in-link")


@pytest.mark.parametrize(
    ("method", "body"),
    [("PATCH", {"role": "author"}), ("PATCH", {"is_active": False}), ("DELETE", None)],
)
def test_the_last_admin_stays(admin, method, body):
    assert "no active admin" in admin.refused(409, method, "/users/admin", body)
    assert admin.api("GET", "/users/admin")["role"] == "admin"


def test_a_person_who_owns_an_agent_cannot_be_deleted(world, admin, author):
    world.agent(by=author)
    assert "1 agent" in admin.refused(409, "DELETE", "/users/author")


def test_a_password_is_checked_and_signs_its_person_in(admin):
    assert "password" in admin.refused(400, "POST", "/users", {"username": "a", "password": "123"})
    admin.api("POST", "/users", {"username": "a", "password": "tide tables 42"})
    assert Client().post("/sign-in/", {"username": "a", "password": "tide tables 42"}).url == "/"


def test_a_token_is_shown_once_and_stored_as_a_digest(member):
    made = member.api("POST", "/tokens", {"name": "script"})
    assert bearer(made["token"]).json()["results"][0]["username"] == "member"
    assert "token" not in member.api("GET", f"/tokens/{made['id']}")
    stored = [*Token.objects.values(), *AuditEntry.objects.values()]
    assert made["token"] not in str(stored)
    member.api("DELETE", f"/tokens/{made['id']}")
    assert bearer(made["token"]).status_code == 401


def test_only_an_admin_makes_or_sees_another_persons_token(admin, author, member):
    made = admin.api("POST", "/tokens", {"name": "theirs", "user": "member"})
    author.refused(400, "POST", "/tokens", {"name": "x", "user": "admin"})
    author.refused(404, "DELETE", f"/tokens/{made['id']}")
    assert "user" in admin.refused(400, "PATCH", f"/tokens/{made['id']}", {"user": "admin"})
    assert member.api("PATCH", f"/tokens/{made['id']}", {"name": "mine"})["user"] == "member"


def test_a_deactivated_person_is_out_at_once(admin, member):
    assert member.browser.get("/api/v1/users").status_code == 200
    admin.api("PATCH", "/users/member", {"is_active": False})
    member.refused(401, "GET", "/users")
    assert member.browser.get("/api/v1/users").status_code == 401


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", "Basic YTpi", "Bearer \xe9"])
def test_a_stranger_is_told_how_to_sign_in(db, header):
    response = Client().get("/api/v1/agents", headers={"Authorization": header} if header else {})
    assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    assert response.json()["error"]["code"] == "unauthenticated"


def test_a_browser_session_writes_only_with_its_csrf_token(admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin.user)
    client.cookies["csrftoken"] = secret = "a" * 32

    def post(**headers):
        body = {"name": "x"}
        return client.post("/api/v1/organizations", body, "application/json", headers=headers)

    assert post().json()["error"]["code"] == "csrf"
    assert post(x_csrftoken=secret, origin="http://elsewhere.example").status_code == 403
    assert post(x_csrftoken=secret).status_code == 201


def test_the_token_command_prints_a_token_and_nothing_else(admin, capsys):
    call_command("token", "create", "admin")
    (line,) = capsys.readouterr().out.splitlines()
    assert bearer(line).status_code == 200
    with pytest.raises(CommandError, match="nobody"):
        call_command("token", "create", "nobody")


def test_every_configuration_change_is_audited_with_its_actor(world, admin, author, mcp_server):
    server = world.server(mcp_server.url, organizations=["meridian"])
    admin.api("PUT", f"/servers/{server}/auth", {"token": "server-secret"})
    agent = world.agent(by=author, tools=[{"server": server}])
    author.api("PATCH", f"/agents/{agent}", {"enabled": False})
    admin.api("PATCH", "/users/author", {"password": "tide tables 42"})
    entries = admin.api("GET", "/audit-log")["results"]
    done = {(entry["actor"], entry["action"], entry["kind"]) for entry in entries}
    assert done >= {
        *(("admin", "create", kind) for kind in ("provider", "model", "server", "server grant")),
        *(("admin", "update", kind) for kind in ("provider", "server", "user")),
        *(
            ("author", "create", kind)
            for kind in ("agent", "prompt", "model config", "tool binding")
        ),
    }
    assert entries[0]["changes"] == {"password": ["hidden", "hidden"]}
    assert (entries[1]["subject"], entries[1]["changes"]) == (agent, {"enabled": [True, False]})
    assert "server-secret" not in str(entries) and world.key not in str(entries)
    assert author.api("GET", "/audit-log")["results"] == []


def test_a_change_by_plain_sql_is_audited_and_no_change_is_not(admin):
    admin.api("POST", "/organizations", {"name": "old"})
    with connection.cursor() as cursor:
        cursor.execute("UPDATE accounts_organization SET name = 'new'")
        cursor.execute("UPDATE accounts_organization SET name = 'new'")
    entries = admin.api("GET", "/audit-log?kind=organization")["results"]
    assert [(e["actor"], e["changes"]["name"]) for e in entries] == [
        ("", ["old", "new"]),
        ("admin", [None, "old"]),
    ]


def test_the_audit_log_cannot_be_altered(admin):
    admin.refused(405, "DELETE", f"/audit-log/{AuditEntry.objects.first().id}")
    for alter in (AuditEntry.objects.all().delete, lambda: AuditEntry.objects.update(actor="x")):
        with pytest.raises(ProgrammingError, match="Cannot"):
            alter()
