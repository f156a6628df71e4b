"""Someone leaves, three keys leak and are replaced, and a backup is restored on another home."""

import httpx2
import pytest
from playwright.sync_api import expect

from bench.product import LOOPBACK
from tests.support.navigation import ask, go_to, press
from tests.support.product import Product, add_desk_with_state, migrated

pytestmark = pytest.mark.full


def test_someone_leaves_and_their_work_goes_on(product, scripted, signed_in):
    provider = {"name": "leaving", "kind": "openai-compatible", "base_url": scripted.base_url()}
    product.api("POST", "/providers", provider)
    product.api("POST", "/models", {"provider": "leaving", "api_name": "plain"})
    product.api("POST", "/invitations", {"people": ["leaver", "heir"], "role": "author"})
    token = product.api("POST", "/tokens", {"name": "laptop", "user": "leaver"})["token"]
    digest = {"description": "Be brief.", "model": "leaving:plain"}
    product.api("PUT", "/agents/left-digest/document", digest, token=token)
    yearly = {"name": "left-yearly", "agent": "left-digest", "input": "Go", "cron": "0 2 29 2 *"}
    product.api("POST", "/schedules", yearly, token=token)
    leaver, admin = signed_in(product, "leaver"), signed_in(product)

    go_to(admin, "People")
    press(admin, "leaver")
    expect(admin.get_by_text("schedules: 1")).to_be_visible()
    press(admin, "Hand over")
    expect(admin.get_by_role("link", name="their 1 token")).to_be_visible()
    admin.get_by_label("New owner").select_option(label="heir")
    admin.get_by_label("They are leaving").check()
    press(admin, "Hand over")
    expect(admin.get_by_text("deactivated", exact=True)).to_be_visible()

    assert call(product, token, "left-digest") == 401
    leaver.reload()
    expect(leaver.get_by_role("button", name="Sign in", exact=True)).to_be_visible()
    heir = signed_in(product, "heir")
    go_to(heir, "Schedules")
    expect(heir.get_by_role("row", name="left-yearly")).to_contain_text("heir")
    assert product.api("GET", "/schedules/left-yearly")["enabled"]
    go_to(heir, "Agents")
    press(heir, "left-digest")
    ask(heir, "Still there?")
    expect(heir.locator(".answer .markdown")).to_have_text("ok")


@pytest.mark.timeout(1200)
def test_leaked_keys_are_replaced_and_a_backup_is_restored_elsewhere(scripted, signed_in):
    with Product() as first, Product() as second:
        add_desk_with_state(migrated(first).start(), scripted)
        leaked = first.api("POST", "/tokens", {"name": "shop", "agents": ["desk"]})["token"]
        admin = signed_in(first)
        replace_provider_key(admin, "sk-new")
        token = replace_token(admin, "shop")
        assert (call(first, leaked), call(first, token)) == (401, 200)
        admin.close()

        first.stop()
        leaked_key = first.folder / "leaked.key"
        leaked_key.write_text(first.home.master_key_file.read_text())
        first.command("rotate-key")
        first.command("backup", backup := str(first.folder / "backup.zip"))
        refusal = second.run("restore", backup, f"--master-key-file={leaked_key}")
        assert refusal.returncode == 1 and "needs the master key with the id" in refusal.stderr
        second.command("restore", backup, f"--master-key-file={first.home.master_key_file}")

        second.token = first.token
        scripted.seen.clear()
        assert (call(second.start(), leaked), call(second, token)) == (401, 200)
        assert scripted.requests()[0]["headers"]["authorization"] == "Bearer sk-new"
        admin = signed_in(second)
        go_to(admin, "Runs")
        expect(admin.get_by_role("row", name="desk")).to_have_count(2)  # one from each home
        admin.close()


def replace_provider_key(admin, key):
    go_to(admin, "Providers")
    press(admin, "p")
    admin.get_by_label("Key", exact=True).fill(key)
    press(admin, "Save")
    expect(admin.get_by_text("was changed")).to_be_visible()


def replace_token(admin, name):
    go_to(admin, "Tokens")
    press(admin, name)
    press(admin, "Replace")
    return admin.locator("#secret").inner_text()


def call(product, token, agent="desk"):
    return httpx2.post(
        f"{product.url}/v1/chat/completions",
        json={"model": agent, "messages": [{"role": "user", "content": "Hello"}]},
        headers={"Authorization": f"Bearer {token}"},
        timeout=60,
        **LOOPBACK,
    ).status_code
