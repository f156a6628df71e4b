"""On a new installation, each list says what to do next. A list that is added is checked too."""

from django.contrib import admin as django_admin

from knowledge.search.models import Space
from tests.support.cast import Person
from tests.support.console import words

# The embedding model's page shows the one model, and is no list.
LISTS = [page for page in django_admin.site._registry.values() if page.model is not Space]
MEMBERS_PAGES = {
    "/chat/": "Ask an author or an admin to share an agent",
    "/chat/approvals": "When an agent or a workflow needs your approval",
    "/chat/memories": "What an agent with memory learns",
    "/dashboards/": "Ask an admin to add you",
    "/account/notices/": "When something needs your attention",
}


def test_an_admin_is_told_what_next_and_how_to_leave_a_search_that_found_nothing(admin):
    for page in LISTS:
        shown = admin.browser.get(page.url_of())
        if not page.model.objects.visible_to(admin.caller).exists():
            assert page.when_empty and page.when_empty in words(shown), page
        if page.search_fields:
            searched = words(admin.browser.get(page.url_of(), {"q": "zzz"}))
            assert "Nothing matches Clear the search" in searched, page


def test_a_member_of_no_team_is_told_what_next(transactional_db):
    member = Person("newcomer", "member")
    for path, advice in MEMBERS_PAGES.items():
        assert advice in words(member.browser.get(path)), path
