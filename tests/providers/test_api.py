import pytest
from django.db import connection

from core.vault.models import Secret


def provider_of(model):
    return f"/providers/{model.partition(':')[0]}"


def sent_key(scripted):
    return scripted.requests()[-1]["headers"].get("authorization")


def test_a_key_can_be_set_replaced_and_removed_but_never_read(world, admin, door, scripted):
    model = world.model()
    path, agent = provider_of(model), world.agent(model=model)
    admin.api("PUT", f"{path}/key", {"api_key": "  pasted-with-spaces\n"})
    door.run(admin, agent, "hello")
    assert sent_key(scripted) == "Bearer pasted-with-spaces" and Secret.objects.count() == 1
    assert admin.api("GET", path)["configured"] and "pasted" not in str(admin.api("GET", path))
    admin.refused(405, "GET", f"{path}/key")
    admin.api("DELETE", f"{path}/key")
    assert not admin.api("GET", path)["configured"] and not Secret.objects.exists()


@pytest.mark.parametrize("key", ["", "   ", None, "two\nlines", "curly’quote", "k" * 9000, ["k"]])  # noqa: RUF001
def test_an_unusable_key_is_refused_and_the_old_one_kept(world, admin, key):
    path = provider_of(world.model())
    assert "api_key" in admin.refused(400, "PUT", f"{path}/key", {"api_key": key})
    assert admin.api("GET", path)["configured"]


def test_a_new_address_or_kind_clears_the_key_and_a_new_name_keeps_it(world, admin):
    assert admin.api("PATCH", provider_of(world.model()), {"name": "renamed"})["configured"]
    for change in ({"base_url": "http://127.0.0.1:1/v1"}, {"kind": "mistral"}):
        assert not admin.api("PATCH", provider_of(world.model()), change)["configured"]
    assert Secret.objects.count() == 1


def test_an_address_changed_by_plain_sql_clears_the_key_too(world, admin, door, scripted):
    agent = world.agent()
    with connection.cursor() as cursor:
        cursor.execute("UPDATE providers_provider SET base_url = base_url || '/'")
    assert door.run(admin, agent, "hello")["text"] == "ok" and sent_key(scripted) is None


def test_a_key_moved_to_another_provider_does_not_open(world, admin):
    first, second = world.model(), world.model()
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE vault_secret"
            " SET envelope = (SELECT envelope FROM vault_secret ORDER BY id LIMIT 1)"
        )
    assert admin.api("GET", provider_of(first))["configured"]
    assert not admin.api("GET", provider_of(second))["configured"]


def test_an_absent_and_a_damaged_key_fail_alike_and_can_be_entered_again(world, admin, door):
    model = world.model(kind="anthropic")
    path, agent = provider_of(model), world.agent(model=model)
    with connection.cursor() as cursor:
        cursor.execute("UPDATE vault_secret SET envelope = 'damaged'")
    damaged = door.chat(admin, agent, "hello")
    admin.api("DELETE", f"{path}/key")
    absent = door.chat(admin, agent, "hello")
    assert damaged.status_code == absent.status_code == 424 and damaged.json() == absent.json()
    admin.api("PUT", f"{path}/key", {"api_key": "again"})
    assert door.run(admin, agent, "hello")["text"] == "ok"


@pytest.mark.parametrize(
    "url",
    ["localhost:11434", "ftp://host", "http://", "http://a:b@host", "http://h:x", "http://a b", ""],
)
def test_an_unusable_address_is_refused(admin, url):
    row = {"name": "p", "kind": "openai-compatible", "base_url": url}
    assert "base_url" in admin.refused(400, "POST", "/providers", row)


def test_authors_list_providers_and_models_and_members_see_none(world, author, member):
    path = provider_of(world.model())
    (model,) = author.listed("/models", "id")
    for method, target in [
        ("PATCH", path),
        ("DELETE", path),
        ("PUT", f"{path}/key"),
        ("DELETE", f"{path}/key"),
        ("GET", f"{path}/offered-models"),
        ("POST", f"{path}/import-models"),
        ("PATCH", f"/models/{model}"),
        ("POST", f"/models/{model}/test"),
    ]:
        author.refused(403, method, target)
        member.refused(404, method, target)
    assert member.listed("/providers") == member.listed("/models") == []


@pytest.mark.parametrize(
    ("api_name", "fields", "ok", "says"),
    [
        ("plain", {}, True, "answered: ok"),
        ("fail-401", {}, False, "refused the API key"),
        ("embed", {"kind": "embedding", "dimensions": 64}, True, "64 dimensions"),
        ("embed", {"kind": "embedding", "dimensions": 384}, False, "row says 384"),
    ],
)
def test_testing_a_model_calls_it(world, admin, api_name, fields, ok, says):
    world.model(api_name, row=fields)
    verdict = admin.api("POST", f"/models/{admin.listed('/models', 'id')[0]}/test")
    assert verdict["ok"] is ok and says in verdict["message"]


def test_models_are_imported_from_the_providers_list_once(world, admin):
    path = provider_of(world.model("my-own"))
    first, *others = admin.listed(f"{path}/offered-models", "api_name")

    def imported(body):
        return [m["api_name"] for m in admin.api("POST", f"{path}/import-models", body)["results"]]

    assert "nope" in admin.refused(400, "POST", f"{path}/import-models", {"api_names": ["nope"]})
    assert imported({"api_names": [first]}) == [first]
    assert others and imported({}) == others
    assert imported({}) == []


def test_prices_are_decimal_strings(world, admin):
    world.model(input_usd_per_million="0.075", output_usd_per_million=10)
    (model,) = admin.api("GET", "/models")["results"]
    assert (model["input_usd_per_million"], model["output_usd_per_million"]) == ("0.075", "10.00")
    admin.refused(400, "PATCH", f"/models/{model['id']}", {"input_usd_per_million": "-1"})


def test_a_model_in_use_stays_and_an_unused_one_frees_its_name(world, admin):
    model = world.model()
    agent = world.agent(model=model)
    (model_id,) = admin.listed("/models", "id")
    admin.refused(409, "DELETE", f"/models/{model_id}")
    admin.refused(409, "DELETE", provider_of(model))
    admin.refused(400, "PATCH", f"/models/{model_id}", {"kind": "embedding"})
    world.edit(agent, model=world.model())
    admin.api("DELETE", provider_of(model))
    admin.refused(404, "GET", f"/models/{model_id}")
    assert Secret.objects.count() == 1
    admin.api("POST", "/providers", {"name": model.partition(":")[0], "kind": "openai"})


@pytest.mark.parametrize(
    "change",
    [{"temperature": 3}, {"top_p": -1}, {"max_tokens": 0}, {"extra": []}, {"extra": {"stream": 0}}],
)
def test_a_bad_config_names_its_field(world, author, change):
    message = author.refused(400, "POST", "/model-configs", {"model": world.model(), **change})
    assert message.startswith(next(iter(change)))


def test_a_config_is_changed_only_by_its_editors(world, author, teammate, outsider):
    row = {"model": world.model(), "organization": "meridian"}
    path = f"/model-configs/{author.api('POST', '/model-configs', row)['id']}"
    assert teammate.api("PATCH", path, {"top_p": 0.5})["owner"] == "author"
    assert outsider.api("GET", path)["top_p"] == 0.5
    outsider.refused(403, "PATCH", path, {"organization": "elsewhere"})
    outsider.refused(403, "DELETE", path)
    author.api("DELETE", path)
