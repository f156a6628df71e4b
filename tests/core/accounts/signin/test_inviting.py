import re

import pytest

from core.accounts.models import Organization, User
from core.accounts.services import change_own_password
from core.notices import mail
from tests.support.console import submit, words

PAGE = "/admin/accounts/user/invitations/"


def invite(admin, *people, **keys):
    return admin.api("POST", "/invitations", {"people": people, **keys})["invited"]


def test_a_list_becomes_accounts_in_one_organization(admin, member, mailbox, client):
    change_own_password(member.user, "plum-anchor-violin")
    people = ['"Desk, Front" <Front@example.org>', "Late Shift\tmember@example.org", "porter"]
    invited = invite(
        admin, *people, "MEMBER", "front@example.org", role="author", organization="Help"
    )
    assert [(each["username"], each["is_new"]) for each in invited] == [
        *(("front", True), ("member-2", True), ("porter", True), ("member", False))
    ]
    assert [each["link"] and each["link"]["mailed"] for each in invited] == [
        True,
        True,
        False,
        None,
    ]
    assert [to for to, _ in mailbox.received] == [["Front@example.org"], ["member@example.org"]]
    joined = Organization.objects.get(name="Help").members.values_list("full_name", "role")
    assert list(joined) == [
        *(("Desk Front", "author"), ("", "member"), ("Late Shift", "author"), ("", "author"))
    ]
    assert member.caller.profile.organizations == ("Help", "meridian")

    [again] = invite(admin, "porter", organization="help")
    assert Organization.objects.count() == 2
    assert client.get(invited[2]["link"]["url"]).status_code == 410
    assert "Your username is porter" in words(client.get(again["link"]["url"]))


def test_one_bad_line_invites_nobody_and_is_named(admin, member, mailbox):
    admin.api("PATCH", "/users/member", {"is_active": False})
    for line, reason in {
        "a@example.org, b@example.org": "one person on each line",
        "Two Words": "e-mail address",
        "a@": "valid email",
        "a/b": "valid username",
        "member": "deactivated",
    }.items():
        sent = {"people": ["fine@example.org", line], "organization": "Help"}
        problem = admin.refused(400, "POST", "/invitations", sent)
        assert f"“{line}”" in problem and reason in problem
    sent = {"people": ["fine"], "organization": "a/b"}
    assert admin.refused(400, "POST", "/invitations", sent).startswith("organization")
    assert (User.objects.count(), Organization.objects.count(), mailbox.received) == (2, 1, [])


def test_a_username_does_not_stand_for_another_persons_address(admin, mailbox):
    admin.api("POST", "/users", {"username": "chief@example.org", "email": "other@example.org"})
    sent = {"people": ["chief@example.org"], "organization": "Board"}
    assert "another address" in admin.refused(400, "POST", "/invitations", sent)
    assert not Organization.objects.filter(name="Board").exists()

    admin.api("PATCH", "/users/chief@example.org", {"email": ""})
    assert invite(admin, "chief@example.org")[0]["is_new"] is False


@pytest.mark.parametrize(("error", "tries"), [(mail.Unreachable(), 1), (mail.Unmailed("No."), 2)])
def test_a_silent_mail_server_is_waited_for_once(admin, mailbox, monkeypatch, error, tries):
    tried = []

    def fail(address, *rest):
        tried.append(address)
        raise error

    monkeypatch.setattr(mail, "send_text", fail)
    invited = invite(admin, "a@example.org", "b@example.org")
    assert [each["link"]["mail_problem"] for each in invited] == [error.message] * 2
    assert len(tried) == tries


def test_the_page_keeps_a_refused_list_and_shows_the_links_to_pass_on(admin, client):
    many = "\n".join(f"person{number}" for number in range(101))
    refused = words(submit(admin, PAGE, people=many, role="member"))
    assert "from 1 to 100 people" in refused and "person100" in refused
    done = words(submit(admin, PAGE, people="a@example.org\r\n\r\nb\r\n", role="member"))
    links = dict(re.findall(r"(\w+) (http\S+/sign-in/password/\S+)", done))
    assert list(links) == ["a", "b"]
    assert "Your username is b." in words(client.get(links["b"]))
