"""The Knowledge pages, in Chromium, on the running product."""

from playwright.sync_api import expect

FILES = {
    "handbook/leave.md": "# Holidays\n\nStaff get twenty-eight days of annual leave.",
    "handbook/it, old/printer.txt": "The printer is on the second floor.",
    "handbook/blank.txt": " ",
    "handbook/.git/config": "Not a document.",
    "notes/note.txt": "A note.",
}


def drop(page, *paths):
    """As from a file manager: a page's own script cannot make a drop that holds a folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 800, "y": 300, "data": data})


def test_a_dropped_folder_is_indexed_searched_moved_and_deleted(product, page, tmp_path):
    for name, text in FILES.items():
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    rows, dialog = page.locator(".file"), page.get_by_role("dialog")

    def press(name, role="button", within=page):
        within.get_by_role(role, name=name, exact=True).click()

    page.goto(product.sign_in_link())
    page.goto(f"{product.url}/admin/knowledge/document/")
    press("New folder")
    page.keyboard.type("dropped")
    page.keyboard.press("Enter")
    expect(page.get_by_text("This folder is empty")).to_be_visible()
    page.wait_for_load_state()

    drop(page, tmp_path / "handbook")
    expect(page.get_by_text("Uploaded 3 files. Left out 1 hidden")).to_be_visible()
    page.get_by_label("Choose printer.txt").check()
    page.route("**/api/v1/documents", lambda route: route.abort(), times=1)
    with page.expect_file_chooser() as chooser:
        press("Upload a folder")
    chooser.value.set_files(tmp_path / "notes")
    expect(page.get_by_text("The server cannot be reached.")).to_be_visible()
    press("Try again")
    expect(page.get_by_role("link", name="3 ready")).to_be_visible(timeout=90_000)
    expect(rows.first).to_contain_text("blank.txt")
    expect(rows.first.get_by_role("button", name="Retry")).to_be_visible()
    expect(page.get_by_title("/dropped/handbook")).to_contain_text("3")
    expect(rows.filter(has_text="note.txt")).to_contain_text("/dropped/notes")

    # The tick has outlived the updates.
    press("Move")
    expect(dialog).to_contain_text("Move 1 file")
    expect(dialog.locator("option[value='/dropped/handbook']")).to_be_attached()
    page.keyboard.type("devices")
    page.keyboard.press("Enter")
    expect(rows.filter(has_text="printer.txt")).to_contain_text("/dropped/devices")

    press("Test a search", "link")
    page.get_by_label("Question").fill("How much annual leave is there?")
    press("Search")
    page.locator("#hits a").first.click(timeout=90_000)
    expect(page.locator(".chunks [aria-current]")).to_contain_text("twenty-eight days")
    with page.expect_download() as download:
        press("Download")
    assert download.value.path().read_text() == FILES["handbook/leave.md"]

    page.goto(f"{product.url}/admin/agents/agent/add/")
    page.get_by_label("Folders", exact=True).press_sequentially("devi")
    press("+ /dropped/devices")
    expect(page.get_by_label("Folders", exact=True)).to_have_value("/dropped/devices\n")

    page.on("dialog", lambda unsaved: unsaved.accept())
    page.goto(f"{product.url}/admin/knowledge/document/?folder=/dropped")
    page.get_by_label("Choose every file on this page").check()
    press("Delete")
    expect(dialog).to_contain_text("Delete 4 files?")
    press("Delete", within=dialog)
    expect(page.get_by_text("This folder is empty")).to_be_visible()
