import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Agent
from agents.services import revisions
from core.errors import Conflict
from evals.models import EvalRun
from evals.successors import placements
from providers.models import LanguageModel
from tests.support.console import submit, words
from tests.support.schedules import suite_of


class Retirement:
    """Both models answer "ok", and the successor costs half as much."""

    def __init__(self, world, author):
        self.world, self.author = world, author
        self.old, self.new = (
            world.model(name, input_usd_per_million=usd, output_usd_per_million=usd)
            for name, usd in [("old", "2"), ("new", "1")]
        )
        self.id = LanguageModel.objects.named(self.old).id
        self.path = f"/models/{self.id}/replacement"
        self.page = f"/admin/providers/languagemodel/{self.id}/replace/?successor={self.new}"

    def agent(self, name, *, published=False, by=None, **keys):
        self.world.agent(name=name, by=by or self.author, **{"model": self.old} | keys)
        if published:
            self.author.api("POST", f"/agents/{name}/publish", {})

    def plan(self):
        return self.author.api("GET", f"{self.path}?successor={self.new}")

    def post(self, path="", **keys):
        return self.author.api("POST", self.path + path, {"successor": self.new, **keys})["results"]

    def move(self, **keys):
        return {each["agent"]: each["waits_for"] for each in self.post(**keys)}


@pytest.fixture
def retirement(world, author):
    return Retirement(world, author)


def models_of(name):
    """In its draft, and then for its callers: the model and its fallbacks."""
    agent = Agent.objects.get(name=name)
    newest = agent.revisions.first()
    specs = newest.spec, agent.revisions.get(number=agent.published or newest.number).spec
    return tuple(
        " ".join(each["api_name"] for each in [spec["model"], *spec.get("fallbacks", [])])
        for spec in specs
    )


def test_a_move_does_what_its_plan_said_and_publishes_nothing_else(
    retirement, world, author, outsider, run_jobs
):
    old, new, third = retirement.old, retirement.new, world.model("third")
    retirement.agent("plain", fallbacks=[new, third])
    retirement.agent("spare", model=third, fallbacks=[old], published=True)
    retirement.agent("spares", model=third, fallbacks=[old, new], published=True)
    retirement.agent("edited", published=True)
    world.edit("edited", description="Not ready.", context_policy={"summarizer": "plain"})
    retirement.agent("drafted", model=third, published=True)
    world.edit("drafted", model=old)
    retirement.agent("gated")
    suite_of(author, "gated", name="gated", greeting="ok")
    author.api("PUT", "/agents/gated/gate", {"suite": "gated", "min_score": 1})
    retirement.agent("kept")
    retirement.agent("theirs", by=outsider, visibility="public")
    retirement.agent("secret", by=outsider)

    plan = retirement.plan()
    assert {
        each["name"]: (each["effect"], *each["uses"], *each["roles"]) for each in plan["agents"]
    } == {
        "plain": ("at_once", "model", "summarizer"),
        "spare": ("published", "fallback"),
        "spares": ("published", "fallback"),
        "edited": ("other_edits", "model"),
        "drafted": ("draft", "model"),
        "gated": ("gated", "model"),
        "kept": ("at_once", "model"),
    }
    assert plan["not_yours"] == {"agents": ["theirs"], "others": 1}

    waiting = {name for name, why in retirement.move(keep=["kept"]).items() if why}
    assert waiting == {"edited", "gated"}
    assert {agent.name: models_of(agent.name) for agent in Agent.objects.all()} == {
        "plain": ("new third", "new third"),
        **dict.fromkeys(["spare", "spares"], ("third new", "third new")),
        **dict.fromkeys(["edited", "gated"], ("new", "old")),
        "drafted": ("new", "third"),
        **dict.fromkeys(["kept", "theirs", "secret"], ("old", "old")),
    }
    revision = Agent.objects.get(name="plain").revisions.first()
    assert (revision.number, revision.author) == (2, "author")
    assert revision.reason == f"Moved from {old} to {new}."

    assert "is running" in retirement.move(keep=["kept"])["gated"]
    assert EvalRun.objects.count() == 1
    run_jobs()
    assert retirement.plan()["agents"][1]["gate_run"]["status"] == "finished"
    assert retirement.move(keep=["kept"])["gated"] is None
    assert (models_of("gated"), models_of("edited")) == (("new", "new"), ("new", "old"))


def test_a_shared_config_moves_only_if_it_is_yours_and_leaves_nobody_behind(
    retirement, author, outsider
):
    def config_by(person, **users):
        config = person.api("POST", "/model-configs", {"model": retirement.old, "top_p": 0.5})["id"]
        for name, owner in users.items():
            retirement.agent(name, by=owner)
            owner.api("PATCH", f"/agents/{name}", {"config": config})
        return config

    whole = config_by(author, a=author, b=author)
    split = config_by(author, c=author, d=outsider)
    foreign = config_by(outsider, e=author)
    assert list(retirement.move()) == ["a", "b", "c", "e"]

    configs = {agent.name: agent.config for agent in Agent.objects.all()}
    assert [configs[name].id for name in "abd"] == [whole, whole, split]
    assert [configs[name].model.api_name for name in "abcde"] == ["new", "new", "new", "old", "new"]
    assert {(configs[name].shared, configs[name].top_p) for name in "ce"} == {(False, 0.5)}
    assert outsider.api("GET", f"/model-configs/{foreign}")["model"] == retirement.id


def test_a_refusal_moves_nobody(retirement, author, member, monkeypatch):
    retirement.agent("first", published=True)
    retirement.agent("last", published=True)
    asked = {"successor": retirement.new}

    def refuse_the_last(publishing):
        if publishing.agent.name == "last":
            raise Conflict("It needs what is gone.")

    monkeypatch.setattr(revisions, "_RULES", [refuse_the_last])
    assert "because of last" in author.refused(409, "POST", retirement.path, asked)
    assert "“frist”" in author.refused(400, "POST", retirement.path, asked | {"keep": ["frist"]})
    assert "another" in author.refused(400, "POST", retirement.path, {"successor": retirement.old})
    member.refused(404, "POST", retirement.path, asked)
    assert models_of("first") == models_of("last") == ("old", "old")


def test_a_move_asks_two_queries_for_each_published_agent(retirement):
    def queries_to_move(*names):
        for name in names:
            retirement.agent(name, published=True)
        with CaptureQueriesContext(connection) as queries:
            assert retirement.move() == dict.fromkeys(names)
        return len(queries)

    one = queries_to_move("a")
    assert queries_to_move("b", "c", "d") <= one + 2 * 2
    assert models_of("d") == ("new", "new")


def test_comparing_changes_no_agent_and_an_edit_outdates_it(retirement, world, author, run_jobs):
    def queries_of_page():
        with CaptureQueriesContext(connection) as queries:
            author.browser.get(retirement.page)
        return len(queries)

    retirement.agent("desk")
    suite_of(author, "desk", greeting="ok", colour="red")
    suite_of(author, "desk", name="empty")
    problems = {each["suite"]: each["problem"] for each in retirement.post("/comparisons")}
    no_cases = "The suite empty has no cases to run. Add some on its page."
    assert problems == {"desk": None, "empty": no_cases}
    retirement.post("/comparisons")
    assert EvalRun.objects.count() == 2
    run_jobs()

    compared = retirement.plan()["agents"][0]["comparisons"][0]
    before, after = (compared[side]["scores"] for side in ("before", "after"))
    assert before["answer"]["mean"] == after["answer"]["mean"] == 0.5
    assert before["cost_usd"]["mean"] == pytest.approx(2 * after["cost_usd"]["mean"])
    assert "Answer 50% → 50%" in words(author.browser.get(retirement.page))
    assert models_of("desk") == ("old", "old")

    few = queries_of_page()
    retirement.agent("other", published=True)
    suite_of(author, "other", name="other", greeting="ok")
    world.admin.api("PATCH", f"/models/{retirement.id}", {"enabled": False})
    submit(author, retirement.page, shown=["desk", "other"], ticked="other")
    assert (EvalRun.objects.count(), EvalRun.objects.first().model) == (3, retirement.new)
    assert queries_of_page() == few

    world.edit("desk", description="Be kind.")
    assert retirement.plan()["agents"][0]["comparisons"][0]["after"] is None
    assert "Moved 1 agent" in words(submit(author, retirement.page, move=""))
    assert models_of("desk") == ("old", "old")  # it was left unticked


def test_an_agent_that_is_unticked_stays_out_of_a_move_from_a_later_page(
    retirement, author, monkeypatch
):
    monkeypatch.setattr(placements, "PAGE_SIZE", 1)
    for name in ("first", "second"):
        retirement.agent(name)
    first_page = author.browser.get(retirement.page).text
    turn = re.search(r'form="moving" formaction="(.*?)" name="turn">Next page', first_page)
    second_page = retirement.page.partition("?")[0] + html.unescape(turn[1])
    assert "but for first" in words(submit(author, second_page, turn="", shown="first"))
    assert models_of("second") == ("old", "old") and not EvalRun.objects.exists()

    submit(author, second_page, move="", shown="second", ticked="second")
    assert (models_of("first"), models_of("second")) == (("old", "old"), ("new", "new"))


def test_a_models_page_has_conditions_only_where_it_has_inputs(retirement, author, admin):
    path, condition = f"/admin/providers/languagemodel/{retirement.id}/change/", b'x-show="kind =='
    assert condition not in author.browser.get(path).content
    assert condition in admin.browser.get(path).content


def test_a_successor_with_no_price_is_warned_of_before_the_move(retirement, world, author):
    retirement.agent("desk")
    assert "no known price" not in words(author.browser.get(retirement.page))

    unpriced = world.model("unpriced")
    page = author.browser.get(retirement.page.replace(retirement.new, unpriced))

    assert f"{unpriced} has no known price, so anyone under a budget will be refused" in words(page)


def test_a_model_in_use_offers_to_be_replaced_above_its_form(retirement, author):
    path = f"/admin/providers/languagemodel/{retirement.id}/change/"
    assert "Replace this model" not in words(author.browser.get(path))

    retirement.agent("desk")
    page = words(author.browser.get(path))

    assert page.index("Replace this model") < page.index("API name")
