import re
from decimal import Decimal
from pathlib import Path

from agents.runs.models import Conversation
from agents.spending.models import Charge
from tests.support.console import words
from tests.support.product import until
from tests.support.scripted import ECHO, call, script

ROOT = Path(__file__).parents[3]


def entries(*columns):
    return list(Charge.objects.order_by("created_at").values_list(*columns))


def test_each_call_of_a_tree_is_entered_once_and_outlives_its_run(
    dear, door, admin, member, outsider
):
    parent = dear("plain", sub_agents=[dear(name="scout")])
    run = door.run(member, parent, script(call("scout", question="hi"), ECHO))
    Conversation.objects.all().delete()
    charges = member.api("GET", "/charges")["results"]
    assert [each["agent"] for each in charges] == [parent, "scout", parent]
    assert sum(Decimal(each["cost_usd"]) for each in charges) == Decimal(run["usage"]["cost_usd"])
    assert {(each["user"], each["purpose"]) for each in charges} == {("member", "run")}
    assert admin.listed(f"/charges?run={run['id']}", "outcome") == ["succeeded"] * 2
    assert outsider.listed("/charges", "id") == []


def test_failures_count_and_an_unknown_price_is_not_free(world, dear, door, admin):
    door.run(admin, dear(), script({"words": 20, "cut": True}))
    door.run(admin, world.agent(model=world.model("fail-401"), fallbacks=[world.model()]), "hi")
    (cut, paid), *others = sorted(
        entries("outcome", "cost_usd"), key=lambda e: (e[0], -(e[1] or 0))
    )
    assert cut == "failed" and paid > 0 and others == [("failed", 0), ("succeeded", None)]
    page = words(admin.browser.get("/admin/spending/charge/?cost_usd__isempty=1"))
    assert "unknown" in page and "fail-401" not in page.split("Outcome")[-1]


def test_a_call_is_entered_though_its_conversation_is_deleted_meanwhile(dear, door, admin):
    response = door.chat(admin, dear("words-500-20"), "hello", stream=True)
    next(line for line in response.iter_lines() if "w1 " in line)
    Conversation.objects.all().delete()
    response.close()
    until(Charge.objects.exists, 10)
    ((outcome, cost),) = entries("outcome", "cost_usd")
    assert outcome == "cancelled" and cost > 0


def test_embeddings_summaries_and_tests_count(world, door, admin, library, run_jobs):
    library.add("hours.txt", "We open at nine.", "/shop")
    admin.api("POST", "/search", {"query": "open", "scopes": ["/shop"]})
    agent = world.agent(scopes=["/shop"], context_policy={"summarize_after_messages": 1})
    conversation = door.run(admin, agent, "When?")["conversation"]
    door.run(admin, agent, "And then?", conversation)
    run_jobs()
    admin.api("POST", f"/models/{admin.listed('/models', 'id')[-1]}/test")
    assert set(entries("purpose", "kind", "user__username", "token_id")) == {
        (purpose, kind, "admin", admin.user.tokens.get().id)
        for kind, purposes in {
            "embedding": "indexing search run",
            "chat": "run upkeep test",
        }.items()
        for purpose in purposes.split()
    }


def test_no_model_call_is_made_on_a_budget_without_an_account():
    made = [
        (path.name, line)
        for floor in ("agentconsole", "evals", "agents", "knowledge", "providers")
        for path in (ROOT / floor).rglob("*.py")
        for line in re.findall(r"RunBudget\(.*", path.read_text())
    ]
    assert made and [each for each in made if "account=" not in each[1]] == []
