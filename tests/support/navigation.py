"""Following the navigation in Chromium by its labels, from any page, at a desk or on a phone."""

from agentconsole.console.navigation import ENTRIES


def go_to(page, label):
    """`label` names a tab ("Providers"), an entry ("Memories"), or "Your account"."""
    if label == "Your account":
        _follow(page, _menu(page).get_by_title(label))
    elif not _in_console(page):
        _follow(page, _menu(page).get_by_title(label, exact=True))
    else:
        entry = next(e for e in ENTRIES if label in (e.title, *(tab.title for tab in e.pages)))
        _follow(page, _menu(page).get_by_role("listitem").get_by_role("link", name=entry.title))
        tabs = page.get_by_role("navigation", name="Tabs")
        if label != entry.title and tabs.locator("[aria-current]").inner_text() != label:
            _follow(page, tabs.get_by_role("link", name=label, exact=True))


def press_in_menu(page, label):
    """For "Sign out" and "Light or dark"."""
    _menu(page).get_by_role("button", name=label).click()


def press(within, name):
    """The button or the link of this name."""
    button, link = (within.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    button.or_(link).click()


def ask(page, message):
    page.locator("agent-chat:defined").get_by_role("textbox", name="Message").fill(message)
    page.keyboard.press("Enter")


def _in_console(page):
    page.locator("#nav-sidebar, #site").wait_for(state="attached")
    return page.locator("#nav-sidebar").count() == 1


def _menu(page):
    page.locator("html:not([x-cloak]) main").wait_for()
    menu = page.locator("#nav-sidebar, #site")
    if not menu.is_visible():
        page.get_by_role("button", name="Menu", exact=True).click()
    return menu


def _follow(page, link):
    with page.expect_navigation():
        link.click()
