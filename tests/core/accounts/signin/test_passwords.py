import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from axes.models import AccessAttempt
from django.db import connection
from django.test import Client
from django.utils import timezone

from core.accounts.models import User
from core.accounts.services import change_own_password, create_sign_in_link
from core.accounts.signin.models import PasswordLink
from core.accounts.tasks import forget_expired_sign_ins
from tests.support.console import secret_on, submit, words

PASSWORD = "plum-anchor-violin"
CHOSEN = {"password": "quince-ladder-9", "again": "quince-ladder-9"}


def sign_in(username, password):
    return Client().post("/sign-in/", {"username": username, "password": password})


def link_in(message):
    return re.search(r"https://agents.example.org(/sign-in/password/\S+)", message.get_content())[1]


def test_five_wrong_passwords_lock_a_name_for_a_while(member, author):
    for person in (member, author):
        change_own_password(person.user, PASSWORD)
    for name in ("member", "nobody"):
        assert [sign_in(name, "wrong-guess").status_code for _ in range(5)] == [200] * 4 + [429]
    locked = sign_in("member", PASSWORD)
    assert (locked.status_code, locked["Retry-After"]) == (429, "900")
    assert "no more are taken for 15 minutes" in words(locked)
    assert sign_in("author", PASSWORD).url == "/"
    assert "wrong-guess" not in str(AccessAttempt.objects.values())

    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    assert sign_in("member", PASSWORD).url == "/"
    sign_in("nobody", "wrong-guess")
    AccessAttempt.objects.update(attempt_time=timezone.now() - timedelta(minutes=16))
    forget_expired_sign_ins()
    assert not AccessAttempt.objects.exists()


def test_guesses_sent_together_are_all_counted(member, monkeypatch):
    judged = []
    monkeypatch.setattr(User, "check_password", lambda _, guess: judged.append(guess))

    def guess(number):
        try:
            sign_in("member", f"guess-{number}")
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(guess, range(8)))
    assert len(judged) == 5


def test_the_current_password_is_throttled_too_and_a_link_clears_the_count(member):
    change_own_password(member.user, PASSWORD)
    for current in ["wrong-guess"] * 5 + [PASSWORD]:
        answer = member.browser.post("/account/password/", {"current": current, **CHOSEN})
    assert answer.status_code == sign_in("member", PASSWORD).status_code == 429
    assert not re.search("wrong-guess|quince", str(AccessAttempt.objects.values()))
    Client().get(create_sign_in_link(member.user))
    assert sign_in("member", PASSWORD).url == "/"


def test_without_mail_an_admin_passes_an_invitation_on(admin, member, client):
    assert "sends no mail" in words(client.get("/sign-in/forgotten/"))
    member.refused(403, "POST", "/users/member/invitation")
    replaced = admin.api("POST", "/users/member/invitation")
    assert not replaced["mailed"] and "AGENTCONSOLE_SMTP_URL" in replaced["mail_problem"]
    link = secret_on(submit(admin, f"/admin/accounts/user/{member.user.id}/invite/"))
    assert client.get(replaced["url"]).status_code == 410

    assert "Your username is member" in words(client.get(link))
    assert "too short" in words(client.post(link, {"password": "short", "again": "short"}))
    assert client.post(link, CHOSEN).url == "/"
    assert client.get("/account/").status_code == 200
    assert Client().post(link, CHOSEN).status_code == 410
    assert sign_in("member", CHOSEN["password"]).url == "/"


def test_a_link_ends_with_time_a_new_address_or_password_or_deactivation(admin, member, client):
    for change in ({"email": "new@example.org"}, {"password": PASSWORD}, {}, {"is_active": False}):
        link = admin.api("POST", "/users/member/password-reset")["url"]
        assert client.get(link).status_code == 200
        if change:
            admin.api("PATCH", "/users/member", change)
        else:
            PasswordLink.objects.update(expires_at=timezone.now())
        assert client.get(link).status_code == 410
    assert "deactivated" in admin.refused(409, "POST", "/users/member/invitation")
    admin.api("POST", "/users", {"username": "robot", "is_service_account": True})
    assert "service account" in admin.refused(409, "POST", "/users/robot/invitation")


def test_with_mail_people_are_invited_and_reset_their_own(admin, member, client, mailbox, run_jobs):
    admin.api("PATCH", "/users/member", {"email": "member@example.org"})
    assert admin.api("POST", "/users/member/invitation")["mailed"]
    assert client.post(link_in(mailbox.received[0][1]), CHOSEN).url == "/"

    answers = set()
    for name in ("nobody", " Member@Example.org", "member"):
        answers.add(words(Client().post("/sign-in/forgotten/", {"name": name})))
        run_jobs()
    assert len(answers) == 1
    _, (_, reset) = mailbox.received
    assert reset["To"] == "member@example.org"
    assert Client().post(link_in(reset), {"password": PASSWORD, "again": PASSWORD}).url == "/"
    assert client.get("/account/").status_code == 302
