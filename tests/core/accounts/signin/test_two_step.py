import time
from types import SimpleNamespace

import pytest
from django.core.management import call_command
from django.test import Client

from core.accounts.models import AuditEntry
from core.accounts.services import change_own_password, create_sign_in_link
from core.vault.models import Secret
from tests.support.authenticator import code_for
from tests.support.console import secret_on, submit, words

PASSWORD = "plum-anchor-violin"
CODE_PAGE = "/sign-in/code/"


@pytest.fixture
def app(author):
    change_own_password(author.user, PASSWORD)
    assert "not your current" in words(submit(author, "/account/two-step/", current="no"))
    scan = submit(author, "/account/two-step/", current=PASSWORD)
    key = secret_on(scan)
    assert "<svg" in scan.text
    assert "code is wrong" in words(submit(author, "/account/two-step/scan/", code="12345"))
    codes = recovery_codes(submit(author, "/account/two-step/scan/", code=code_for(key)))
    return SimpleNamespace(key=key, recovery=codes, next_code=code_for(key, time.time() + 30))


def recovery_codes(page):
    return page.text.split('id="secret">')[1].split("<")[0].split()


def past_the_password(form="/sign-in/"):
    client = Client()
    assert client.post(form, {"username": "author", "password": PASSWORD}).url == CODE_PAGE
    return client


def is_accepted(code):
    return past_the_password().post(CODE_PAGE, {"code": code}).status_code == 302


def test_the_tests_own_app_agrees_with_rfc_6238():
    assert code_for("GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ", 59) == "287082"


def test_each_code_works_once_however_it_is_typed(app, author):
    client = past_the_password("/sign-in/?next=/admin/accounts/token/")
    spaced = f"{app.next_code[:3]} {app.next_code[3:]}"
    assert client.post(CODE_PAGE, {"code": spaced}).url == "/admin/accounts/token/"
    assert not is_accepted(app.next_code)
    assert not is_accepted(code_for(app.key, time.time() + 120))
    assert is_accepted(app.recovery[0].upper().replace("-", " "))
    assert not is_accepted(app.recovery[0])
    assert "Recovery codes left: 9" in words(author.browser.get("/account/"))
    assert app.key not in str([*Secret.objects.values("envelope"), *AuditEntry.objects.values()])


def test_no_way_in_skips_the_code(app, author, admin):
    credentials = {"username": "author", "password": PASSWORD}
    by_password, by_admin, by_link, by_reset = past_the_password(), Client(), Client(), Client()
    assert by_admin.post("/admin/login/", credentials).url.startswith("/sign-in/")
    assert by_admin.get(CODE_PAGE).url == "/sign-in/"
    assert by_link.get(create_sign_in_link(author.user)).url == CODE_PAGE
    reset = admin.api("POST", "/users/author/password-reset")["url"]
    assert by_reset.post(reset, {"password": PASSWORD * 2, "again": PASSWORD * 2}).url == CODE_PAGE
    for client in (by_password, by_admin, by_link, by_reset):
        assert client.get("/admin/").status_code == 302
        assert client.get("/api/v1/users/author").status_code == 401
    assert by_password.post(CODE_PAGE, {"code": app.next_code}).url == "/sign-in/"
    assert by_reset.post(CODE_PAGE, {"code": app.next_code}).url == "/"


def test_wrong_codes_are_counted_across_sign_ins(app, author):
    answers = [past_the_password().post(CODE_PAGE, {"code": "wrong"}) for _ in range(5)]
    assert [answer.status_code for answer in answers] == [200] * 4 + [429]
    assert past_the_password().post(CODE_PAGE, {"code": app.next_code}).status_code == 429
    change = author.browser.post("/account/two-step/change/", {"code": app.next_code})
    assert change.status_code == 429


def test_renewing_and_turning_off_take_a_code(app, author):
    page = "/account/two-step/change/"
    assert author.browser.post("/account/two-step/", {"current": PASSWORD}).url == page
    assert "code is wrong" in words(submit(author, page, code=app.key, turn_off=""))
    renewed = recovery_codes(submit(author, page, code=app.next_code))
    assert len(renewed) == 10 and not is_accepted(app.recovery[0])
    assert "is off" in words(submit(author, page, code=renewed[0], turn_off=""))
    assert not Secret.objects.exists()


def test_a_secret_that_does_not_open_leaves_only_recovery_codes(app):
    Secret.objects.update(envelope="v1.AAAA")
    assert not is_accepted(app.next_code) and is_accepted(app.recovery[0])


@pytest.mark.parametrize("door", ["api", "console", "terminal"])
def test_a_lost_authenticator_is_removed_by_someone_else(app, author, admin, door):
    if door == "api":
        author.refused(403, "DELETE", "/users/author/authenticator")
        admin.refused(409, "DELETE", "/users/admin/authenticator")
        admin.api("DELETE", "/users/author/authenticator")
    elif door == "console":
        page = f"/admin/accounts/user/{author.user.id}"
        assert "Remove their authenticator" in words(admin.browser.get(f"{page}/change/"))
        submit(admin, f"{page}/remove-authenticator/")
    else:
        call_command("signin", "author", "--remove-authenticator")
    assert Client().post("/sign-in/", {"username": "author", "password": PASSWORD}).url == "/"
    assert AuditEntry.objects.filter(kind="authenticator", action="delete").exists()
