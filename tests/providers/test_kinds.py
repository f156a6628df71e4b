"""The kinds are those of the code, so a row may hold one that this installation lacks."""

from providers.models import Provider
from providers.preloading import preload
from tests.support.console import submit, words


def test_an_unknown_kind_is_refused_when_it_is_written(admin):
    fields = {"name": "own", "kind": "plain", "base_url": "http://127.0.0.1:9/v1"}
    assert "kind" in admin.refused(400, "POST", "/providers", fields)
    assert "valid choice" in words(submit(admin, "/admin/providers/provider/add/", **fields))
    assert not Provider.objects.filter(name="own").exists()


def test_a_stored_one_is_listed_never_called_and_can_be_mended(world, admin, door, scripted):
    model = world.model()
    agent, providers = world.agent(model=model), Provider.objects.filter(name=model.split(":")[0])
    provider = providers.get()
    providers.update(kind="plain")
    preload(["plain"])

    assert admin.api("GET", f"/providers/{provider.name}")["kind"] == "plain"
    assert admin.api("GET", "/models")["results"]
    for page in ("provider/", f"provider/{provider.id}/change/", "languagemodel/"):
        assert provider.name in words(admin.browser.get(f"/admin/providers/{page}"))
    assert "unknown kind “plain”" in door.chat(admin, agent, "hello").json()["error"]["message"]
    assert scripted.requests() == []

    admin.api("PATCH", f"/providers/{provider.name}", {"kind": provider.kind})
    assert door.run(admin, agent, "hello")["text"] == "ok"
