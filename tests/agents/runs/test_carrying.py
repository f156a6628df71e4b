"""`/context`: sizes and names, with no model asked and nothing stored."""

import json

from agents.runs.models import Message, Run


def parts_of(report):
    return {part["kind"]: part for part in report["parts"]}


def test_it_tells_each_person_what_they_may_know(
    world, door, admin, member, outsider, scripted, mcp_server, embedding_model, run_jobs
):
    for name, visibility in [("tone", "public"), ("margins", "private")]:
        skill = {"name": name, "description": "x", "content": "Hush.", "visibility": visibility}
        admin.api("POST", "/skills", skill)
    desk = world.agent(
        "Hush. " * 50,
        visibility="public",
        skills=[{"name": "tone"}, {"name": "margins"}],
        tools=[{"server": world.server(mcp_server.url), "tools": ["divide"]}],
        context_policy={"window_messages": 2, "summarize_after_messages": 0},
        memory={"top_k": 3},
    )
    conversation = door.run(member, desk, "One")["conversation"]
    door.run(member, desk, "Two", conversation)
    before = len(scripted.requests()), Message.objects.count(), Run.objects.count()

    report = member.api("GET", f"/context?conversation={conversation}")
    parts = parts_of(report)
    assert report["agent"] == desk and parts["prompt"]["estimated_tokens"] > 50
    assert (parts["pinned_skill"]["detail"], parts["window"]["detail"]) == (
        "tone",
        "2 of 4 messages",
    )
    assert parts["memories"]["detail"] == "0 kept of you. Your next message picks up to 3."
    assert not [word for word in ("Hush", "margins", "divide") if word in json.dumps(report)]
    assert "divide" in parts_of(admin.api("GET", f"/context?agent={desk}@draft"))["tools"]["detail"]
    assert (len(scripted.requests()), Message.objects.count(), Run.objects.count()) == before

    world.edit(desk, context_policy={"summarize_after_messages": 2}, memory=None)
    door.run(member, desk, "Three", conversation)
    run_jobs()
    parts = parts_of(member.api("GET", f"/context?conversation={conversation}"))
    assert parts["summary"]["detail"] == "Covers the first 4 messages" and "memories" not in parts

    outsider.refused(404, "GET", f"/context?conversation={conversation}")
    member.refused(404, "GET", f"/context?agent={desk}@draft")
    assert "conversation" in member.refused(400, "GET", "/context?conversation=1")
