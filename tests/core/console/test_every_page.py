"""What holds for each page that is registered, whoever adds it."""

import re

from django.contrib import admin as django_admin
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from agentconsole.console import navigation
from core.accounts.admin.people import People
from core.accounts.models import AuditEntry, Token
from core.console import ReadOnlyAdmin
from tests.support.cast import Person
from tests.support.console import submit, words

PAGES = list(django_admin.site._registry.values())


def add_rows(world, name):
    person = Person(name, "author", name)
    assert person.token
    world.agent(by=person)
    world.server("http://127.0.0.1:9/mcp", organizations=[name])


def test_each_is_built_on_the_base_and_is_in_the_sidebar():
    links = set(navigation.PAGES)
    assert all(isinstance(page, ReadOnlyAdmin) for page in PAGES)
    elsewhere = {"/admin/", "/chat/", "/dashboards/", "/chat/approvals", "/account/notices/"}
    elsewhere |= {"/chat/memories", "/privacy/", "/admin/access/"}
    assert links - elsewhere == {page.url_of() for page in PAGES}


def test_each_passes_the_checks_that_commands_run():
    assert django_admin.site.check(None) == []


def test_members_never_enter(member):
    for path in ["/admin/", *(page.url_of() for page in PAGES)]:
        assert member.browser.get(path).url.startswith("/admin/login/")
    assert member.browser.get("/admin/login/").url == "/"
    assert member.browser.get("/").url == "/chat/"


def test_an_author_is_offered_just_the_lists_that_open_and_empty_ones_say_what_next(author):
    firsts = (entry.pages[0].link for entry in navigation.offered_to(author.caller))
    offered = "".join(author.browser.get(link).text for link in firsts)
    for page in PAGES:
        response = author.browser.get(page.url_of())
        assert response.status_code == (403 if page.admins_only else 200)
        assert (f'href="{page.url_of()}"' in offered) != page.admins_only
        if not page.admins_only:
            assert page.when_empty and page.when_empty in words(response), page


def test_lists_make_a_fixed_number_of_queries(admin, world):
    def queries(page):
        with CaptureQueriesContext(connection) as made:
            assert admin.browser.get(page.url_of()).status_code == 200
        return len(made)

    add_rows(world, "first")
    assert admin.browser
    few = {page: queries(page) for page in PAGES}
    for name in ("second", "third"):
        add_rows(world, name)
    assert {page: queries(page) for page in PAGES} == few


def test_rows_open_load_nothing_remote_and_the_unseen_are_not_found(admin, outsider, world):
    add_rows(world, "first")
    for page in PAGES:
        if not (row := page.model.objects.first()):
            continue
        shown = admin.browser.get(page.url_of(row))
        assert shown.status_code == 200
        assert not re.search(r'(src|<link[^>]*href)="(https?:)?//', shown.text)
        if not page.admins_only:
            is_seen = page.model.objects.visible_to(outsider.caller).filter(pk=row.pk).exists()
            assert outsider.browser.get(page.url_of(row)).status_code == (200 if is_seen else 404)
        for missing in ("9" * 30, "none", "%00"):
            assert admin.browser.get(f"{page.url_of()}{missing}/change/").status_code == 404


def test_a_list_refuses_a_lookup_that_it_does_not_offer(admin):
    assert admin.browser.get("/admin/accounts/user/?password__startswith=p").status_code == 400
    assert "Nothing matches" in words(admin.browser.get("/admin/accounts/user/?role__exact=x%00"))


def test_an_inlines_rows_go_through_their_services(admin, monkeypatch):
    class TokenInline(django_admin.TabularInline):
        model, fields = Token, ["name"]
        has_view_permission = has_add_permission = has_change_permission = lambda *_: True

    monkeypatch.setattr(People, "inlines", [TokenInline])
    page = reverse("admin:accounts_user_change", args=[admin.user.id])
    person = {"username": "admin", "role": "admin", "is_active": "on"}
    inline = {"tokens-TOTAL_FORMS": 1, "tokens-INITIAL_FORMS": 0, "tokens-0-name": "smuggled"}
    assert "cannot be handed" in words(submit(admin, page, **person, **inline))
    assert not AuditEntry.objects.filter(kind="token").exists()


def test_error_pages_are_our_own(client, db):
    assert "There is nothing here" in words(client.get("/nowhere"))
    assert "Something went wrong" in render_to_string("500.html")  # as Django does, with no request
