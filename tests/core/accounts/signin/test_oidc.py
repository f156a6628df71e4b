from urllib.parse import parse_qs, urlsplit

import pytest
from django.test import Client

from core.accounts.models import AuditEntry, User
from core.accounts.signin import two_step
from core.accounts.signin.oidc.people import Claims
from tests.support.authenticator import code_for
from tests.support.console import errors_of, submit, words
from tests.support.identity import CLIENT_ID, CLIENT_SECRET

START, PROVIDER = "/sign-in/oidc/work/", "/identity-providers/work"
ADDRESS = {"email": "buyer@example.org", "email_verified": True}
BUYER = {"sub": "1", "preferred_username": "buyer", "name": "Parts Buyer", **ADDRESS}


@pytest.fixture
def sign_in(admin, member, issuer):
    provider = {"name": "work", "issuer": issuer.url, "client_id": CLIENT_ID}
    admin.api("POST", "/identity-providers", provider)
    admin.api("PUT", f"{PROVIDER}/secret", {"client_secret": CLIENT_SECRET})
    for mapping in (
        {"group": "staff", "organization": "meridian"},
        {"group": "it", "role": "admin"},
    ):
        admin.api("POST", "/group-mappings", {"provider": "work", **mapping})

    def sign_in(*groups, start=START, id_token=None, **claims):
        client, claims = Client(), BUYER | claims | ({"groups": groups} if groups else {})
        return client.get(issuer.approve(client.get(start).url, claims, id_token))

    return sign_in


def standing(admin, username="buyer"):
    person = admin.api("GET", f"/users/{username}")
    return person["role"], person["organizations"]


def test_groups_give_and_take_organizations_and_roles(sign_in, admin):
    assert "in no group" in words(sign_in("strangers"))
    assert not User.objects.filter(username="buyer").exists()
    entered = sign_in("staff", "it", start=f"{START}?next=/admin/")
    assert entered.url == "/admin/"
    assert entered.client.get("/admin/accounts/user/").status_code == 200
    assert standing(admin) == ("admin", ["meridian"])
    assert AuditEntry.objects.filter(actor="identity provider work", kind="membership").exists()

    admin.api("POST", "/organizations", {"name": "by-hand"})
    admin.api("PATCH", "/users/buyer", {"organizations": ["by-hand", "meridian"]})
    assert sign_in().status_code == 403  # with no claim at all
    assert standing(admin) == ("member", ["by-hand"])


def test_what_a_deleted_mapping_gave_is_taken_back(sign_in, admin):
    admin.api("PATCH", PROVIDER, {"require_group": False})
    sign_in("staff", "it")
    for mapping in admin.listed("/group-mappings", "id"):
        admin.api("DELETE", f"/group-mappings/{mapping}")
    assert sign_in("staff", "it", start=f"{START}?next=//example.org").url == "/"
    assert standing(admin) == ("member", [])
    admin.api("PATCH", "/users/buyer", {"role": "author"})
    sign_in()
    assert standing(admin) == ("author", [])
    admin.api("PATCH", "/users/buyer", {"is_active": False})
    assert "deactivated" in words(sign_in())


def test_an_account_is_taken_over_only_by_its_verified_address_and_on_request(sign_in, admin):
    admin.api("PATCH", "/users/admin", {"email": "Buyer@example.org"})
    assert "not tied to work" in words(sign_in("staff"))
    admin.api("PATCH", PROVIDER, {"match_by_email": True})
    sign_in("staff", sub="2", preferred_username="admin", email_verified=False)
    assert standing(admin, "admin-2") == ("member", ["meridian"])

    two_step.begin(admin.user)
    two_step.confirm(admin.user, code_for(two_step.unconfirmed_key(admin.user)))
    assert sign_in("staff").url == "/sign-in/code/"
    assert standing(admin, "admin") == ("admin", ["meridian"])  # the last admin stays one
    assert "not tied to work" in words(sign_in("staff", sub="3"))


def test_a_providers_people_cannot_give_themselves_a_password(sign_in, mailbox, run_jobs):
    client = sign_in("staff").client
    assert "You sign in with work" in words(client.get("/account/"))
    client.post("/account/password/", {"password": "quince-ladder-9", "again": "quince-ladder-9"})
    assert not User.objects.get(username="buyer").has_usable_password()
    Client().post("/sign-in/forgotten/", {"name": "buyer"})
    run_jobs()
    assert mailbox.received == []


def test_a_bad_answer_signs_nobody_in(sign_in, admin, issuer, client):
    for wrong in ({"aud": "another"}, {"iss": "https://example.org"}, {"exp": 1}, {"sub": "2"}):
        assert "no valid token" in words(sign_in("staff", id_token=wrong))
    back = issuer.approve(client.get(START).url, {**BUYER, "groups": ["staff"]})
    assert "not started in this browser" in words(Client().get(back))
    assert "You cancelled" in words(client.get(f"{back}&error=access_denied"))
    assert "not started in this browser" in words(client.get(back))

    admin.api("PUT", f"{PROVIDER}/secret", {"client_secret": "wrong"})
    assert "Check the client id and secret" in words(sign_in("staff"))
    assert not admin.api("PATCH", PROVIDER, {"issuer": f"{issuer.url}/typo"})["configured"]
    assert "Check its issuer" in words(client.get(START))
    issuer.shutdown()
    issuer.server_close()
    assert "could not be reached" in words(client.get(START))
    admin.api("PATCH", PROVIDER, {"enabled": False})
    assert client.get(START).status_code == 404 and START not in client.get("/sign-in/").text
    assert not User.objects.filter(username="buyer").exists()


def test_the_callback_is_at_the_public_address(sign_in, admin, client, settings):
    settings.PUBLIC_URL = "https://agents.example.org"
    asked = parse_qs(urlsplit(client.get(START).url).query)
    expected = f"https://agents.example.org{START}callback"
    assert asked["redirect_uri"] == [admin.api("GET", PROVIDER)["redirect_uri"]] == [expected]


def test_only_admins_set_one_up_and_its_secret_is_never_shown(admin, author):
    fields = {"name": "work", "client_id": "c", "scopes": "email", "groups_claim": "groups"}
    add = "/admin/signin/identityprovider/add/"
    assert "issuer" in errors_of(submit(admin, add, issuer="http://login.example.org", **fields))
    fields["issuer"] = "https://login.example.org"
    page = submit(admin, add, client_secret=CLIENT_SECRET, **fields)
    shown = admin.api("GET", PROVIDER)
    assert shown["configured"] and shown["redirect_uri"] in page.text
    assert CLIENT_SECRET not in f"{page.text}{shown}{list(AuditEntry.objects.values())}"
    admin.api("POST", "/group-mappings", {"provider": "work", "group": "it"})
    admin.refused(409, "POST", "/group-mappings", {"provider": "work", "group": "it"})
    assert author.listed("/identity-providers") == author.listed("/group-mappings") == []
    author.refused(403, "POST", "/identity-providers", fields)
    author.refused(404, "PUT", f"{PROVIDER}/secret", {"client_secret": "mine"})


@pytest.mark.parametrize(
    ("claim", "sent", "groups"),
    [
        ("groups", {"groups": "one, alone"}, {"one, alone"}),
        ("groups", {"groups": ["a", 7, None, {}]}, {"a", "7"}),
        ("realm_access.roles", {"realm_access": {"roles": ["a"]}}, {"a"}),
        ("realm_access.roles", {"realm_access": "a"}, set()),
        ("https://example.org/groups", {"https://example.org/groups": ["a"]}, {"a"}),
    ],
)
def test_groups_are_read_as_providers_send_them(claim, sent, groups):
    assert Claims(sent).groups(claim) == groups
