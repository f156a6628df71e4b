from playwright.sync_api import expect


def test_an_admin_connects_a_provider_and_invites_a_member(product, scripted, new_page):
    page, remote = new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.on("request", lambda r: r.url.startswith(product.url) or remote.append(r.url))
    page.goto(product.sign_in_link())

    def press(name, role="button"):
        page.get_by_role(role, name=name).first.click()

    page.goto(f"{product.url}/admin/providers/provider/add/")
    page.fill("#id_name", "by-hand")
    page.select_option("#id_kind", "openai-compatible")
    page.fill("#id_base_url", scripted.base_url())
    page.fill("#id_api_key", "sk-by-hand")
    press("Save")
    expect(page.get_by_text("configured", exact=True)).to_be_visible()
    warning = page.get_by_text("Saving this change clears the key")
    page.fill("#id_base_url", "http://127.0.0.1:9/v1")
    expect(warning).to_be_visible()
    page.fill("#id_base_url", scripted.base_url())
    expect(warning).to_be_hidden()

    press("Import from the provider's list")
    page.get_by_label("Filter by name").fill("PLAIN")
    page.get_by_label("All that are shown").check()
    press("Import")
    expect(page.get_by_text("Imported 1 model.")).to_be_visible()
    press("plain", "link")
    page.uncheck("#id_enabled")
    press("Save")
    expect(page.get_by_text("changed successfully")).to_be_visible()
    expect(page.locator("#id_enabled")).not_to_be_checked()
    page.goto(f"{product.url}/admin/providers/languagemodel/?q=by-hand")
    press("Test plain")
    expect(page.get_by_text("plain answered")).to_be_visible()
    assert page.url.endswith("?q=by-hand")

    page.goto(f"{product.url}/admin/accounts/user/add/")
    page.fill("#id_username", "invited")
    press("Save")
    press("Make a sign-in link")
    press("Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.reload()  # which must not replace the link
    page.goto(link)
    assert page.url.startswith(f"{product.url}/chat/")
    page.goto(f"{product.url}/account/")
    press("Sign out")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert remote == []
    product.api("DELETE", "/providers/by-hand")
