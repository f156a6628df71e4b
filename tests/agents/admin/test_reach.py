"""What the agent page shows of sub-agents and guarded tools, and how it edits them."""

import re

from django.utils.html import strip_tags

from tests.agents.admin.test_agent_page import Tab, document, server_field


def reach_of(person, name):
    section = Tab(person, name).response.text.partition('id="reach"')[2].partition("</section>")[0]
    nodes = re.findall(r'<div class="node">.*?</span>(.*?)</div>', section, re.DOTALL)
    return [" ".join(strip_tags(node.replace("<", " <")).split()) for node in nodes]


def test_approvals_are_set_from_the_page_and_outlive_other_edits(world, admin, author, mcp_server):
    sums, other = (server_field(admin, world.server(mcp_server.url, n)) for n in ("sums", "other"))
    desk = world.agent(name="desk", by=author)
    guards = {f"{sums}-approve": "remember\r\n\r\n add", f"{sums}-approvers": "meridian"}
    assert Tab(author, desk).save(**{sums: "all"}, **guards, limit_depth=1) == {}
    guarded = {"server": "sums", "approve": ["remember", "add"], "approvers": "meridian"}
    assert document(author)["tools"] == [guarded]
    assert document(author)["limits"]["depth"] == 1

    assert Tab(author, desk).save(**{other: "all"}) == {}
    assert Tab(author, desk).save(**{sums: "none"}) == {}
    assert Tab(author, desk).save(**{sums: "some", f"{sums}-names": "add"}) == {}
    assert document(author)["tools"] == [guarded | {"tools": ["add"]}, {"server": "other"}]

    stale = Tab(author, desk)
    world.edit(desk, tools=[guarded | {"approve": ["divide"]}])
    assert "approval for divide" in stale.save(**{sums: "all"})[sums]
    assert "nobody" in str(Tab(author, desk).save(**{f"{sums}-approvers": "nobody"}))
    assert document(author)["tools"] == [guarded | {"approve": ["divide"]}]


def test_reach_is_drawn_as_far_as_the_reader_may_see(world, admin, author, mcp_server):
    model, sums = world.model(), world.server(mcp_server.url, "sums", approve=["divide"])
    theirs = {"model": model, "scopes": ["/pay"], "tools": [{"server": sums}]}
    world.agent(name="hidden", **theirs)
    world.agent(name="public", visibility="public", **theirs)
    tools = [{"server": sums, "tools": ["add", "remember"], "approve": ["remember"]}]
    for name in ("lead", "scout", "clerk"):
        world.agent(name=name, by=author, model=model)
    world.edit("scout", tools=tools, scopes=["/specs"], sub_agents=["lead", "clerk", "public"])
    world.edit("lead", sub_agents=["scout", "public", "hidden"], limits={"depth": 1})

    assert reach_of(author, "lead") == [
        "lead",
        "scout",
        "sums add remember needs approval",
        "/specs",
        "lead cycle: never called from here",
        "clerk past the depth limit",
        "public past the depth limit Only its editors see what it reaches.",
        "public Only its editors see what it reaches.",
        "hidden Not shared with you.",
    ]
    assert reach_of(admin, "lead")[-3:] == [
        "hidden",
        "sums all tools divide needs approval",
        "/pay",
    ]
