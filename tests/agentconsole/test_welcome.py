"""The steps behind the first-visit page. tests/browser/test_first_visit.py walks through it."""

import pytest

from agents.models import Agent
from providers import gateway
from providers.models import LanguageModel, Provider
from tests.support.product import free_port

KEY = "first-visit-key-93ab"


@pytest.fixture
def take(admin, scripted):
    def take_step(step, by=admin, **values):
        values = {"vendor": "server", "base_url": scripted.base_url(), "api_key": KEY} | values
        response = by.browser.post(f"/admin/welcome/{step}/", values)
        assert KEY not in response.text
        return response.json()

    return take_step


@pytest.mark.parametrize("vendor", ["openai", "anthropic", "mistral", "azure"])
def test_a_pasted_key_becomes_a_default_agent_that_answers(take, admin, door, scripted, vendor):
    assert admin.browser.get("/admin/").url == "/admin/welcome/"
    address = scripted.base_url(vendor)
    made = take("agent", vendor=vendor, base_url=address, api_key=f" {KEY}\n", api_name="plain")
    assert made["page"] in admin.browser.get("/admin/").text
    assert admin.browser.get("/admin/welcome/").url == "/admin/"
    assert door.run(admin, "assistant", "Hello")["text"] == "ok"
    assert KEY in str(scripted.requests()[-1]["headers"])
    assert Agent.objects.get().is_default


def test_only_chat_models_are_offered(take):
    assert take("models") == {"models": ["plain", "reasoner", "words-200-20"]}


def test_a_mistake_names_its_field_and_saves_nothing(take, monkeypatch):
    monkeypatch.setattr(gateway, "ATTEMPTS", 1)
    for values, field, words in [
        ({"api_name": "fail-401"}, "api_key", "The key was refused"),
        ({"api_name": "fail-401", "api_key": ""}, "api_key", "wants a key"),
        ({"api_name": "fail-quota"}, "api_key", "no quota"),
        ({"vendor": "openai", "api_key": ""}, "api_key", "Paste your OpenAI key"),
        ({"base_url": f"http://127.0.0.1:{free_port()}/v1"}, "base_url", "could not be reached"),
        ({"base_url": ""}, "base_url", "Enter the server's address"),
        ({"base_url": "my server"}, "base_url", "http"),
        ({"api_name": ""}, "api_name", "Choose a model"),
    ]:
        error = take("agent", **{"api_name": "plain"} | values)["error"]
        assert error["field"] == field and words in error["message"], error
    assert not Provider.objects.exists() and not LanguageModel.objects.exists()


def test_a_second_tab_makes_no_second_provider(take):
    take("agent", api_name="plain")
    assert take("agent", api_name="plain")["error"]["code"] == "conflict"
    assert Provider.objects.count() == 1


def test_only_an_admin_connects_a_provider(take, author, scripted):
    for step in ("models", "agent"):
        assert take(step, by=author, api_name="plain")["error"]["code"] == "forbidden"
    assert not scripted.seen
