from agents.models import Agent
from agents.services.revisions import PLAIN_KEYS
from agents.spec import AgentSpec
from tests.agents.test_revisions import sql
from tests.support.console import submit, words
from tests.support.scripted import script

URL = "http://127.0.0.1:9/mcp"
VERDICT = {"properties": {"verdict": {"type": "string"}, "a": {"type": "number"}}}


def skill(person, name, content="Be kind.", visibility="public"):
    keys = {"name": name, "description": "Tone.", "content": content, "visibility": visibility}
    return person.api("POST", "/skills", keys)["name"]


def page_of(name, view):
    return f"/admin/agents/agent/{Agent.objects.get(name=name).id}/{view}/"


def test_rollback_knows_every_part_of_a_spec():
    by_id = {"prompt", "model", "fallbacks", "tools", "skills", "sub_agents", "chained_action"}
    by_id |= {"context_policy", "state", "catalog"}
    assert AgentSpec.model_fields.keys() == PLAIN_KEYS | by_id | {"format"}


def test_rollback_restores_every_key_in_either_direction(world, admin):
    desk, server = world.agent("Bare.", name="desk"), world.server(URL)
    bare = admin.api("GET", "/agents/desk/document")
    world.edit(
        desk,
        description="Full.",
        summary="All set",
        model=world.model("other"),
        settings={"temperature": 1, "top_p": 0.5, "max_tokens": 9, "extra": {"seed": None}},
        tools=[{"server": server, "tools": []}, {"server": world.server(URL)}],
        sub_agents=[world.agent()],
        skills=[{"name": skill(admin, "tone"), "load": "match"}],
        scopes=["/specs"],
        retrieval={"mode": "both", "top_k": 3, "max_distance": 1},
        context_policy={"window_messages": 2},
        limits={"steps": 2, "seconds": 9, "tokens": 99, "cost_usd": "0.5"},
        audience="system",
        category="extractor",
        extracts={"origin": "mail", "doctype": "invoice"},
        tags=["a"],
        chained_action={"kind": "tool", "target": f"{server}.order"},
        required=["verdict"],
        **VERDICT,
    )
    full = admin.api("GET", "/agents/desk/document")
    for number, document in [(1, bare), (2, full)]:
        row = admin.api("POST", "/agents/desk/rollback", {"revision": number})
        assert row["revision"] == number + 2
        assert admin.api("GET", "/agents/desk/document") == document
        specs = [admin.api("GET", f"/agents/desk/revisions/{n}") for n in (number, number + 2)]
        assert specs[0]["spec"] == specs[1]["spec"]
    assert specs[1]["reason"] == "Rolled back to revision 2."

    changes = admin.api("GET", "/agents/desk/revisions/1/diff/2")["changes"]
    told = {change["label"]: (change["before"], change["after"]) for change in changes}
    assert told[f"Tools of {server}"] == (None, "None of them")
    assert told["Step limit"] == ("25", "2")
    assert changes[0]["words"][0] == {"kind": "removed", "text": "Bare"}
    assert "Output contract" in words(admin.browser.get(page_of(desk, "history") + "?from=1&to=2"))
    assert "no revision 9" in admin.refused(404, "POST", "/agents/desk/rollback", {"revision": 9})
    for body in ({}, {"revision": "1"}, {"revision": 1, "more": 1}):
        admin.refused(400, "POST", "/agents/desk/rollback", body)
    admin.refused(404, "POST", "/agents/desk/publish", {"revision": 10**30})


def test_shared_edits_are_told_and_a_rollback_leaves_them_alone(world, admin):
    desk = world.agent(name="desk", skills=[{"name": skill(admin, "tone")}])
    model = admin.api("GET", "/agents/desk")["config"]["model"]
    config = admin.api("POST", "/model-configs", {"model": model, "temperature": 0.1})["id"]
    admin.api("PATCH", "/agents/desk?reason=Share%00 it", {"config": config})
    admin.api("PATCH", f"/model-configs/{config}?reason=Warmer", {"temperature": 0.9})
    admin.api("PATCH", "/skills/tone", {"content": "Be <b>curt</b>."})
    sql("UPDATE agents_agent SET limit_steps = 3")
    admin.api("POST", "/agents/desk/publish?reason=Ready")
    assert admin.listed("/agents/desk/revisions", "reason") == ["", "", "Warmer", "Share it", ""]

    shown = submit(admin, page_of(desk, "roll-back"), revision=2, reason="Too warm")
    for told in [
        "Restored revision 2 as revision 6. What is shared stays as it is: Skill tone.",
        "Callers get revision 5. Revision 6 is unpublished: Temperature, Step limit",
        "Published revision 5 Ready admin",
        "Step limit Plain SQL",
        "through an edit to the skill tone",
        f"Warmer Temperature — through an edit to the model config {config} admin",
    ]:
        assert told in words(shown)
    assert admin.api("GET", f"/model-configs/{config}")["temperature"] == 0.9
    assert admin.api("GET", "/agents/desk")["config"]["temperature"] == 0.1
    assert "<b>" not in admin.browser.get(page_of(desk, "history") + "?from=3&to=4").text
    for query in ("?to=x", "?from=99", "?to=-1&page=x"):
        assert admin.browser.get(page_of(desk, "history") + query).status_code == 302


def test_going_back_checks_rights_and_names_what_is_gone(world, admin, author, outsider):
    parts, tone = world.server(URL, "parts"), skill(outsider, "tone", "A secret.")
    world.agent(name="desk", by=author, tools=[{"server": parts}], skills=[{"name": tone}])
    world.edit("desk", by=author, tools=[], skills=[])
    outsider.api("PATCH", "/skills/tone", {"visibility": "private"})
    admin.api("DELETE", "/servers/parts")
    for route in ("rollback", "publish"):
        message = author.refused(409, "POST", f"/agents/desk/{route}", {"revision": 1})
        assert "the server “parts”, the skill “tone”" in message
    for path in ("revisions", "revisions/1", "revisions/1/diff/2"):
        assert "secret" not in str(author.api("GET", f"/agents/desk/{path}"))
    assert "secret" not in author.browser.get(page_of("desk", "history")).text

    world.server(URL, "parts")
    outsider.api("PATCH", "/skills/tone", {"visibility": "public"})
    row = author.api("POST", "/agents/desk/rollback", {"revision": 1})
    assert (row["revision"], row["tools"]) == (3, [{"server": "parts"}])


def test_nothing_of_a_draft_reaches_those_who_may_not_edit(world, door, author, outsider, member):
    desk = world.agent(name="desk", by=author, summary="Stock", tags=["old"], visibility="public")
    author.api("POST", "/agents/desk/publish", {})
    before = outsider.api("GET", "/agents/desk")
    draft = {"summary": "Hush", "tags": ["hush"], "audience": "system", "category": "judge"}
    world.edit(desk, by=author, **draft, **VERDICT)

    assert outsider.api("GET", "/agents/desk") == before
    for query in ("search=hush", "tag=hush", "category=judge", "audience=system"):
        assert (outsider.listed(f"/agents?{query}"), author.listed(f"/agents?{query}")) == (
            [],
            [desk],
        )
    assert outsider.listed("/agents?tag=old&search=stock") == [desk]
    listing = "/admin/agents/agent/"
    for path in ("/chat/", listing, f"{listing}find/", page_of(desk, "change")):
        text = outsider.browser.get(path).text
        assert "Stock" in text and "hush" not in text.lower()
    for query in ("q=hush", "tag=hush", "category__exact=judge"):
        assert "Stock" not in outsider.browser.get(f"{listing}?{query}").text
    for path in ("revisions/1", "revisions/1/diff/2", "publications"):
        outsider.refused(403, "GET", f"/agents/desk/{path}")
    for route in ("publish", "unpublish", "rollback"):
        outsider.refused(403, "POST", f"/agents/desk/{route}", {"revision": 1})
    for view in ("history", "side-by-side"):
        assert outsider.browser.get(page_of(desk, view)).status_code == 403
    for view in ("publish", "unpublish", "roll-back"):
        assert outsider.browser.post(page_of(desk, view), {"revision": 1}).status_code == 403

    assert author.api("POST", "/agents/desk/unpublish?reason=Trust")["published"] is None
    assert door.run(member, desk, script({"text": "{}"}))["revision"] == 2
    assert not Agent.objects.pickable_by(member.caller).exists()
    rows = author.api("GET", "/agents/desk/publications")["results"]
    assert [(row["revision"], row["reason"]) for row in rows] == [(None, "Trust"), (1, "")]


def test_an_editor_tries_another_model_without_a_revision(world, door, author, member, scripted):
    desk, other = world.agent(by=author, visibility="public"), world.model("org/a+b@2:free")
    run = door.run(author, f"{desk}@1+{other}", "hello")
    assert run["model"] == scripted.requests()[-1]["body"]["model"] == "org/a+b@2:free"
    assert [note["code"] for note in run["notes"]] == ["other_model"]
    assert author.api("GET", f"/agents/{desk}")["revision"] == 1
    assert door.chat(author, f"{desk}@draft+no:such", "hello").status_code == 400
    for reference in (f"{desk}@1+{other}", f"{desk}+{other}"):
        assert door.chat(member, reference, "hello").status_code == 404


def test_shared_rows_name_their_users_and_stay_while_published(world, admin, author):
    model, scout = world.model(), world.agent(name="scout", visibility="public")
    links = {"tools": [{"server": world.server(URL, "parts")}], "sub_agents": [scout]}
    links["skills"] = [{"name": skill(admin, "tone")}]
    row = world.edit("desk", by=author, description="Hi.", model=model, **links)
    world.agent(name="hidden", model=model, **links)
    model_id = row["config"]["model"]
    shared = [f"/models/{model_id}", "/servers/parts", "/skills/tone", "/agents/scout"]
    author.api("POST", "/agents/desk/publish", {})
    world.edit("desk", model=world.model(), tools=[], skills=[], sub_agents=[])

    for path in shared:
        assert author.api("GET", f"{path}/used-by") == {"agents": ["desk"], "others": 1}
    for path in (f"/prompts/{row['prompt']['id']}", f"/model-configs/{row['config']['id']}"):
        assert author.api("GET", f"{path}/used-by") == {"agents": ["desk"], "others": 0}
    page = words(author.browser.get(f"/admin/providers/languagemodel/{model_id}/change/"))
    assert "Used by desk only as published and 1 more" in page
    assert "Used by desk only as published hidden" in words(
        admin.browser.get(page_of(scout, "change"))
    )

    admin.api("DELETE", "/agents/hidden")
    for path in [*shared, f"/providers/{model.partition(':')[0]}"]:
        assert "published revision" in admin.refused(409, "DELETE", path)
    author.api("POST", "/agents/desk/publish", {})
    for path in shared:
        admin.api("DELETE", path)
