import json
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.authenticator import code_for
from tests.support.product import free_port

pytestmark = pytest.mark.full
SECRET = "client+secret/5d21%"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def provider(product, tmp_path):
    """oidc-provider, from npm. Gives its issuer, and a file for the people whom it knows."""
    if not shutil.which("npm"):
        pytest.skip("needs Node and npm")
    install = ["npm", "install", "--ignore-scripts", "--prefix", tmp_path, "oidc-provider@9.16.1"]
    subprocess.run(install, check=True, capture_output=True)
    script = shutil.copy(Path(__file__).with_name("oidc_provider.mjs"), tmp_path)
    port, people = free_port(), tmp_path / "people.json"
    callback = f"{product.url}/sign-in/oidc/company/callback"
    client = {"client_id": "console", "client_secret": SECRET, "redirect_uris": [callback]}
    command = ["node", script, str(port), json.dumps(client), people]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "listening\n" in server.stdout
            yield f"http://localhost:{port}", people
        finally:
            server.terminate()


def test_an_admin_sets_up_a_provider_and_its_groups_decide(product, provider, new_page):
    from playwright.sync_api import expect

    issuer, people = provider
    product.api("POST", "/organizations", {"name": "sso-buyers"})
    console = new_page()
    console.goto(product.sign_in_link())
    console.goto(f"{product.url}/admin/signin/identityprovider/add/")
    fields = {"name": "company", "issuer": issuer, "client_id": "console", "client_secret": SECRET}
    for name, value in {**fields, "scopes": "profile email groups"}.items():
        console.locator(f"#id_{name}").fill(value)
    press(console, "Save")
    console.get_by_role("link", name="Map a group").click()
    console.locator("#id_group").fill("purchasing")
    console.locator("#id_organization").select_option(label="sso-buyers")
    console.locator("#id_role").select_option("author")
    press(console, "Save")
    expect(console.get_by_role("heading", name="purchasing").last).to_be_visible()

    def sign_in(**claims):
        people.write_text(json.dumps({"7": {"preferred_username": "sso-buyer", **claims}}))
        page = new_page()
        # The provider's page asks for a web font.
        page.route(lambda url: urlsplit(url).scheme == "https", lambda route: route.abort())
        page.goto(f"{product.url}/account/")
        page.get_by_role("link", name="Sign in with company").click()
        page.locator("[name=login]").fill("7")
        page.locator("[name=password]").fill("anything")
        press(page, "Sign-in")
        press(page, "Continue")
        page.wait_for_url(f"{product.url}/**")
        person = product.api("GET", "/users/sso-buyer")
        return page, (person["role"], person["organizations"])

    page, standing = sign_in(groups=["purchasing"])
    expect(page.get_by_text("You sign in with company")).to_be_visible()
    assert standing == ("author", ["sso-buyers"])

    page, standing = sign_in()
    expect(page.get_by_role("alert")).to_contain_text("in no group")
    assert standing == ("member", [])


def test_someone_is_invited_and_turns_on_two_steps(product, new_page):
    from playwright.sync_api import expect

    person = product.api("POST", "/users", {"username": "two-stepper"})
    console, page, password = new_page(), new_page(), "plum-anchor-violin"
    console.goto(product.sign_in_link())
    console.goto(f"{product.url}/admin/accounts/user/{person['id']}/change/")
    press(console, "Invite")
    page.goto(console.locator("#secret").inner_text())
    page.get_by_label("New password", exact=True).fill(password)
    page.get_by_label("New password again").fill(password)
    press(page, "Save and sign in")
    page.wait_for_url("**/chat/**")

    page.goto(f"{product.url}/account/")
    page.get_by_role("link", name="Turn on").click()
    page.get_by_label("Current password").fill(password)
    press(page, "Continue")
    page.get_by_role("textbox", name="Code").fill(code_for(page.locator("#secret").inner_text()))
    press(page, "Turn on")
    expect(page.get_by_role("heading", name="Your recovery codes")).to_be_visible()
    recovery_code = page.locator("#secret").inner_text().split()[0]
    press(page, "Sign out")

    page.get_by_label("Username").fill("two-stepper")
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")
    page.get_by_role("textbox", name="Code").fill(recovery_code)
    press(page, "Sign in")
    page.wait_for_url("**/chat/**")
