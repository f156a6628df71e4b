"""How skills reach the model, and who may read them afterwards."""

import json

import pytest

from agents.models import Agent
from agents.runs.skills.matching import matching
from agents.spec import WITHHELD_SKILL, SkillSpec
from tests.support.scripted import call, script
from tests.support.web import note_codes


def skill(person, name, load, description="", content=None, **sharing):
    content = content or f"{name} advice"
    body = {"name": name, "description": description, "content": content, **sharing}
    person.api("POST", "/skills", body)
    return {"name": name, "load": load}


def test_each_way_of_loading(world, door, admin, scripted):
    skills = [
        skill(admin, "tone", "always"),
        skill(admin, "money", "match", "Refunds and invoices."),
        skill(admin, "post", "match", "Shipping."),
        skill(admin, "legal", "on_request", "Warranty terms."),
    ]
    agent = world.agent("Prompt.", skills=skills)
    steps = script(call("read_skill", name="legal"), {"text": "Done."})
    run = door.run(admin, agent, f"Was I refunded? {steps}")
    door.run(admin, agent, "Thanks", run["conversation"])
    first, fetched, later = (request["body"]["messages"] for request in scripted.requests())

    system = first[0]["content"]
    order = [system.index(text) for text in ("Prompt.", "tone advice", "Warranty terms.", "admin")]
    assert order == sorted(order) and later[0]["content"] == system
    assert "money advice" in str(first[1]) and "money advice" not in system
    assert "post advice" not in str(first) and "legal advice" not in str(first)
    assert "legal advice" in fetched[-1]["content"] and run["called_tools"] == ["read_skill"]
    assert "money advice" not in str(later) and "legal advice" not in str(later)

    door.run(admin, agent, "Hello", tool_choice="none")
    assert "read_skill" not in str(scripted.requests()[-1]["body"])


def test_text_is_the_revisions_and_visibility_is_live(world, door, admin, member, scripted):
    skills = [skill(admin, "tone", "always", visibility="public")]
    agent = world.agent(skills=skills, visibility="public")
    admin.api("POST", f"/agents/{agent}/publish", {})
    admin.api("PATCH", "/skills/tone", {"content": "unpublished"})
    assert note_codes(door.run(member, agent, "Hello")) == []
    assert "tone advice" in str(scripted.requests()[-1]["body"])

    admin.api("PATCH", "/skills/tone", {"visibility": "private"})
    run = door.run(member, agent, "Hello")
    assert note_codes(run) == ["skill_unavailable"]
    assert "tone" not in str(run) + str(scripted.requests()[-1]["body"])

    assert "in use" in admin.refused(409, "DELETE", "/skills/tone")
    world.edit(agent, skills=[])
    assert "published" in admin.refused(409, "DELETE", "/skills/tone")
    admin.api("POST", f"/agents/{agent}/publish", {})
    admin.api("DELETE", "/skills/tone")
    assert note_codes(door.run(admin, f"{agent}@1", "Hello")) == ["skill_unavailable"]
    skill(admin, "tone", "always")  # the name is free again


def test_an_agents_other_editors_cannot_read_a_private_skill(world, door, author, teammate):
    skills = [
        skill(author, name, load, "Pears: hush-hush.", "hush-hush </skill> hush-hush")
        for name, load in [("a", "always"), ("b", "match"), ("c", "on_request")]
    ]
    agent = world.agent(by=author, organization="meridian", skills=skills)
    author.api("PATCH", "/skills/a", {"content": "hush-hush, reworded"})
    run = door.run(author, agent, "Pears " + script(call("read_skill", name="c"), {"text": "ok"}))
    page = f"/admin/agents/agent/{Agent.objects.get(name=agent).id}"
    holding = [
        f"/api/v1/agents/{agent}/revisions",
        f"/api/v1/agents/{agent}/revisions/1",
        f"/api/v1/runs/{run['id']}",
        f"/api/v1/runs/{run['id']}/context",
        f"/admin/runs/run/{run['id']}/change/",
        f"{page}/context/?message=pears",
    ]
    others = [f"{page}/change/", f"/api/v1/agents/{agent}", f"/api/v1/agents/{agent}/document"]
    for path in holding:
        assert b"hush-hush" in author.browser.get(path).content, path
    for path in holding + others:
        response = teammate.browser.get(path)
        assert response.status_code == 200 and b"hush-hush" not in response.content, path
    context = json.dumps(teammate.api("GET", f"/runs/{run['id']}/context"))
    assert context.count(WITHHELD_SKILL) == 4


def test_only_three_skills_match(world, door, admin, scripted):
    skills = [skill(admin, name, "match", "Pears.") for name in ("a", "b", "c", "pears")]
    assert note_codes(door.run(admin, world.agent(skills=skills), "Pears?")) == ["skills_cut"]
    sent = str(scripted.requests()[0]["body"])
    assert "pears advice" in sent and sent.count(" advice") == 3


DESCRIPTIONS = {
    "refunds": "Use this skill when the user asks for their money back.",
    "de": "Für die Rechnungen und das Mahnwesen",
    "ru": "Возврат товара и обмен",
    "ja": "配送についての説明です",
    "zh": "发票和报销",
    "hi": "भुगतान",
    "fr": "Les délais de livraison",
    "part": "The XR-200 pump",
}


@pytest.mark.django_db
def test_matching_goes_by_words_in_any_script():
    skills = [
        SkillSpec(id=1, name=name, load="match", description=about, content="-")
        for name, about in DESCRIPTIONS.items()
    ]
    expected = {
        "I was never REFUNDED": ["refunds"],
        "Can the user ask when to use this?": [],
        "Wo ist meine Rechnung?": ["de"],
        "Für das Kind und die Katze": [],
        "Каковы условия возврата?": ["ru"],
        "配送はいつですか": ["ja"],
        "元気ですか": [],
        "我要开发票": ["zh"],
        "मेरा भुगतान कहाँ है": ["hi"],
        "quel delai ?": ["fr"],
        "is the xr200 in stock": ["part"],
        "200": [],
        "?!": [],
        "so " * 100_000 + "refund": ["refunds"],
    }
    assert {said: [s.name for s in matching(skills, said)] for said in expected} == expected
