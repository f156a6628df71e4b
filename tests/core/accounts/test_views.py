from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from core.accounts.models import SignInLink, Token
from core.accounts.services import change_own_password, create_sign_in_link
from tests.support.console import secret_on, submit, words

PASSWORD = "plum-anchor-violin"


@pytest.fixture(autouse=True)
def quick_hashes(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def test_a_password_signs_in_and_leads_back_to_the_page(author, client):
    change_own_password(author.user, PASSWORD)
    form, _ = client.get("/admin/accounts/token/", follow=True).redirect_chain[-1]
    assert form == "/sign-in/?next=/admin/accounts/token/"
    assert "do not match" in words(client.post(form, {"username": "author", "password": "no"}))
    signed_in = client.post(form, {"username": "author", "password": PASSWORD})
    assert signed_in.url == "/admin/accounts/token/"
    assert client.get("/sign-out/").status_code == 405
    assert client.post("/sign-out/").url == "/sign-in/"
    assert client.get("/account/").status_code == 302


def test_signing_in_leads_to_no_other_site(author):
    assert author.browser.get("/admin/login/?next=//example.org").url == "/"
    assert author.browser.get("/sign-in/?next=//example.org").url == "/"


def test_a_used_or_expired_link_says_what_to_do(member, author, client):
    used, expired = create_sign_in_link(member.user), create_sign_in_link(author.user)
    SignInLink.objects.filter(user=author.user).update(expires_at=timezone.now() - timedelta(1))
    assert client.get(used).url == "/"
    for link in (used, expired):
        page = Client().get(link)
        assert page.status_code == 410 and "Ask an admin for a new sign-in link" in words(page)
    assert "Continue as member" in words(client.get(used))


def test_a_new_password_needs_the_old_one_unless_a_link_was_used(member, client):
    change_own_password(member.user, PASSWORD)
    new = {"password": "quince-ladder-9", "again": "quince-ladder-9"}
    assert "not your current" in words(submit(member, "/account/password/", current="no", **new))
    client.get(create_sign_in_link(member.user))
    for fields, said in [
        ({**new, "again": "other"}, "The two passwords differ"),
        ({"password": "short", "again": "short"}, "too short"),
        (new, "Your password is set"),
    ]:
        page = client.post("/account/password/", fields, follow=True)
        assert said in words(page)
    assert "Current password" in words(page)
    assert member.browser.get("/account/").status_code == 302
    assert Client().post("/sign-in/", {"username": "member", **new}).url == "/"


def test_pages_show_times_in_ones_own_zone_and_the_api_does_not(admin):
    refused = submit(admin, "/account/profile/", timezone="Mars/Olympus", locale="no such")
    assert set(refused.context["profile_form"].errors) == {"timezone", "locale"}
    submit(admin, "/account/profile/", timezone="Asia/Kolkata", locale="en-IN", role="member")
    assert "+05:30" in admin.browser.get("/admin/accounts/auditentry/").text
    shown = admin.browser.get("/api/v1/users/admin").json()
    assert (shown["timezone"], shown["locale"], shown["role"]) == ("Asia/Kolkata", "en-IN", "admin")
    assert shown["created_at"].endswith("Z")


def test_a_member_makes_and_revokes_their_own_tokens(member, admin):
    member.token = secret_on(submit(member, "/account/tokens/", name="laptop"))
    assert member.listed("/tokens") == ["laptop"]
    assert member.token not in member.browser.get("/account/").text
    revoke = f"/account/tokens/{Token.objects.get().id}/revoke/"
    assert admin.browser.post(revoke).status_code == 404
    submit(member, revoke)
    member.refused(401, "GET", "/tokens")
