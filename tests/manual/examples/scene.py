"""What the examples take for granted, and how a shown answer is compared with a real one."""

import json

from agentconsole.sample.parts import ADDRESS
from core.parsing import parse_yaml
from tests.manual.pages import block
from tests.support.scripted import script

AGENT = {"description": "Be brief.", "model": "anthropic:claude-sonnet-5"}


def furnish(api, scripted):
    for name in ("purchasing", "directors", "ops"):
        api("POST", "/organizations", {"name": name})
    api("POST", "/users", {"username": "member"})
    for kind, model in (("anthropic", "claude-sonnet-5"), ("openai", "gpt-5.4-mini")):
        api("POST", "/providers", {"name": kind, "kind": kind, "base_url": scripted.base_url(kind)})
        api("PUT", f"/providers/{kind}/key", {"api_key": "scripted-key"})
        prices = {"input_usd_per_million": "1", "output_usd_per_million": "1"}
        api("POST", "/models", {"provider": kind, "api_name": model, **prices})
    for name in ("parts", "orders", "billing"):
        api("POST", "/servers", {"name": name, "url": ADDRESS})
    for name in ("tone", "refunds", "warranty"):
        api("POST", "/skills", {"name": name, "description": name, "content": "Be kind."})
    for name in ("desk", "classifier", "scout", "pricer", "note-taker"):
        api("PUT", f"/agents/{name}/document", AGENT)
    marking = script({"text": block("reference/evals.md", '"score"')})
    api("PUT", "/agents/strict-marker/document", AGENT | {"description": marking})
    api("PUT", "/sources/ops", parse_yaml(block("guides/query-business-data.md", "week_start")))
    for name in ("reorder", "place-order"):
        api("PUT", f"/workflows/{name}", {"steps": [{"id": "pause", "wait": 0}]})


def assert_alike(text, real):
    """Each key that the example shows is in the real answer, with a value of the same type."""
    assert _missing(json.loads(text), real) == [], real


def _missing(shown, real, path=""):
    if type(shown) is not type(real):
        return [path]
    if isinstance(shown, dict):
        return [at for key in shown for at in _missing(shown[key], real.get(key), f"{path}/{key}")]
    if isinstance(shown, list) and shown:
        return _missing(shown[0], real[0] if real else None, f"{path}/0")
    return []
