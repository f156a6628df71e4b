from django.test import Client

from core.accounts.models import AuditEntry, Organization, Token, User
from tests.support.console import errors_of, secret_on, submit, words

PEOPLE, TOKENS = "/admin/accounts/user/", "/admin/accounts/token/"


def test_an_admin_adds_a_person_and_sends_them_a_link(admin):
    submit(admin, "/admin/accounts/organization/add/", name="support")
    support = Organization.objects.get()
    fields = {"username": "new", "role": "author", "is_active": "on"}
    page = submit(admin, f"{PEOPLE}add/", organizations=[support.id], **fields)
    person = User.objects.get(username="new")
    assert person.caller.organization_ids == {support.id} and "Make a sign-in link" in words(page)

    assert admin.browser.get(f"{PEOPLE}{person.id}/sign-in-link/").status_code == 405
    theirs = Client()
    theirs.get(secret_on(submit(admin, f"{PEOPLE}{person.id}/sign-in-link/")))
    assert theirs.get(TOKENS).status_code == 200

    submit(admin, PEOPLE, action="deactivate", _selected_action=[person.id])
    assert theirs.get(TOKENS).status_code == 302
    assert "no link would work" in words(submit(admin, f"{PEOPLE}{person.id}/sign-in-link/"))


def test_the_last_admin_stays_whichever_way_they_try(admin, member):
    own, both = f"{PEOPLE}{admin.user.id}/", [admin.user.id, member.user.id]
    for path, fields in [
        (f"{own}change/", {"username": "renamed", "role": "member", "is_active": "on"}),
        (f"{own}delete/", {"post": "yes"}),
        (PEOPLE, {"action": "deactivate", "_selected_action": both}),
        (PEOPLE, {"action": "delete_selected", "_selected_action": both, "post": "yes"}),
    ]:
        assert "no active admin" in words(submit(admin, path, **fields))
        people = User.objects.filter(is_active=True).values_list("username", "role")
        assert list(people) == [("admin", "admin"), ("member", "member")]


def test_a_token_is_shown_once_and_only_an_admin_makes_anothers(admin, author):
    author.token = secret_on(submit(author, f"{TOKENS}add/", name="ci", user=admin.user.id))
    token = Token.objects.get()
    assert token.user == author.user and author.listed("/tokens") == ["ci"]
    assert author.token not in submit(author, f"{TOKENS}{token.id}/change/", name="build").text
    assert list(errors_of(submit(admin, f"{TOKENS}add/", user=author.user.id))) == ["name"]
    submit(admin, f"{TOKENS}add/", name="given", user=author.user.id)
    assert author.listed("/tokens") == ["given", "build"]


def test_the_audit_log_reads_as_before_and_after_and_cannot_be_changed(admin, member):
    fields = {"username": "member", "full_name": "<b>Bold</b>", "role": "author"}
    submit(admin, f"{PEOPLE}{member.user.id}/change/", **fields)
    log = "/admin/accounts/auditentry/"
    history = words(admin.browser.get(log, {"kind": "user", "subject_id": member.user.id}))
    assert "full name changed; is active: yes → no; role: member → author" in history
    admin.api("POST", "/tokens", {"name": "<b>Bold</b>"})
    assert "<b>Bold</b>" in words(admin.browser.get(log, {"kind": "token"}))
    entry = AuditEntry.objects.get(kind="user", action="update", actor="admin")
    assert "Role member author" in words(admin.browser.get(f"{log}{entry.id}/change/"))
    assert admin.browser.post(f"{log}{entry.id}/delete/", {"post": "yes"}).status_code == 403


def test_deleting_several_asks_first_and_reaches_only_what_is_visible(admin, author):
    assert admin.token and author.token
    everything = {
        "action": "delete_selected",
        "_selected_action": [t.id for t in Token.objects.all()],
    }
    asked = submit(author, TOKENS, **everything)
    assert "Whatever uses it is refused" in words(asked) and Token.objects.count() == 2
    submit(author, TOKENS, post="yes", **everything)
    assert Token.objects.get().user == admin.user
