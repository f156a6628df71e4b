"""Staff keep the console's navigation on the pages that members have too. Members never see it."""

import re

import pytest

ENTRY_AT = {
    "/chat/": "/chat/",
    "/chat/approvals": "/chat/approvals",
    "/chat/memories": "/chat/memories",
    "/dashboards/": "/dashboards/",
    "/account/notices/": "/account/notices/",
    "/account/": "/account/",
    "/privacy/": "/admin/accounts/token/",
}
MARK = ' aria-current="true"'


def part_of(page, label):
    return re.search(f'<nav[^>]* aria-label="{label}".*?</nav>', page, re.DOTALL)[0]


@pytest.mark.parametrize(("path", "entry"), ENTRY_AT.items())
def test_staff_have_the_consoles_sidebar_and_no_other(author, path, entry):
    home, page = (author.browser.get(each).text for each in ("/admin/", path))
    assert part_of(page, "Console").replace(MARK, "") == part_of(home, "Console").replace(MARK, "")
    assert re.findall(f'href="([^"]+)"[^>]*{MARK}', page) == [entry]
    assert "Find anything" in page and 'aria-label="Site"' not in page


def test_privacy_has_the_tabs_of_its_entry(admin):
    tabs = part_of(admin.browser.get("/privacy/").text, "Tabs")
    assert ">People<" in tabs and 'aria-current="page">Privacy<' in tabs


def test_members_see_nothing_of_the_console(member):
    for path in ENTRY_AT:
        page = member.browser.get(path).text
        assert "Memories" in part_of(page, "Site"), path
        assert "/admin/" not in page and "Find anything" not in page, path
