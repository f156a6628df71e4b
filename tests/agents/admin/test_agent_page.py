"""The agent page, sent as a browser sends it."""

from html.parser import HTMLParser

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.models import Agent, Prompt
from core.console import choosing

LIST = "/admin/agents/agent/"
PROMPT = "\nBe brief.\n\n  Never name the <b>supplier</b>. \n"


class Controls(HTMLParser):
    """What a browser would send of a page's controls, with CRLF for every line break."""

    def __init__(self, html):
        super().__init__()
        self.values, self.name, self.in_textarea = {}, None, False
        self.feed(html[html.index('<form id="agent-form"') :].partition("</form>")[0])

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.name = self.name if tag == "option" else found.get("name")
        self.in_textarea = tag == "textarea" and self.name is not None
        if self.name is None:
            return
        if tag == "option" and ("selected" in found or self.name not in self.values):
            self.values[self.name] = found["value"]
        elif found.get("type") in ("checkbox", "radio"):
            if "checked" in found:
                self.values[self.name] = found.get("value", "on")
        elif tag in ("input", "textarea"):
            self.values[self.name] = found.get("value", "")

    def handle_data(self, text):
        if self.in_textarea:
            self.values[self.name] = text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.in_textarea = False


class Tab:
    def __init__(self, person, name=None):
        self.browser = person.browser
        self.url = page_of(name) if name else f"{LIST}add/"
        self.response = self.browser.get(self.url)

    def save(self, **edits):
        """The errors by field. None unticks a box."""
        values = Controls(self.response.text).values | edits
        sent = {name: value for name, value in values.items() if value is not None}
        self.response = self.browser.post(self.url, sent, follow=True)
        assert self.response.status_code == 200
        return {name: said[0] for name, said in self.response.context["form"].errors.items()}


def page_of(name):
    return f"{LIST}{Agent.objects.get(name=name).id}/change/"


def document(person, name="desk"):
    return person.api("GET", f"/agents/{name}/document")


def server_field(admin, name):
    return f"server-{admin.api('GET', f'/servers/{name}')['id']}"


@pytest.fixture
def desk(world, author):
    return world.agent(PROMPT, name="desk", by=author, organization="meridian")


def test_saving_an_untouched_page_changes_nothing(world, admin, desk, mcp_server):
    world.edit(
        desk,
        summary="Two\nlines",
        tags=["a, b", "c"],
        settings={"temperature": 0.1, "extra": {"stop": ["\n"], "reasoning": {"effort": "low"}}},
        limits={"cost_usd": "0.5"},
        tools=[{"server": world.server(mcp_server.url), "tools": ["divide", "add"]}],
    )
    before = admin.api("GET", "/agents/desk")
    assert Tab(admin, desk).save() == {}
    assert admin.api("GET", "/agents/desk") == before
    assert Prompt.objects.count() == 1


def test_every_key_is_set_from_the_page(world, admin, author, desk, mcp_server):
    model, sums = world.model("other"), world.server(mcp_server.url, "sums")
    field = server_field(admin, sums)
    keys = {"name": "front", "summary": "Greets.", "model": model, "visibility": "org"}
    errors = Tab(admin, desk).save(
        **keys,
        **{field: "some", f"{field}-names": "add\r\n\r\n divide"},
        **{"limit_steps": 3, "limit_seconds": 4, "limit_tokens": 5, "limit_cost_usd": "0.25"},
        **{"temperature": 0.5, "top_p": 0.9, "max_tokens": 99, "extra": "seed = 7"},
        **{"description": "One\r\nTwo", "tags": "a, b,", "audience": "system"},
        **{"window_messages": 0, "enabled": None, "is_default": "on", "owner": "admin"},
    )
    assert errors == {}
    assert document(admin, "front") == keys | {
        "type": "object",
        "description": "One\nTwo",
        "settings": {"temperature": 0.5, "top_p": 0.9, "max_tokens": 99, "extra": {"seed": 7}},
        "tools": [{"server": "sums", "tools": ["add", "divide"]}],
        "scopes": [],
        "retrieval": {"mode": None, "top_k": 6, "max_distance": None},
        "context_policy": {
            "window_messages": 0,
            "summarize_after_messages": 40,
            "summarizer": None,
        },
        **{"memory": None, "state": None, "catalog": []},
        "limits": {"steps": 3, "depth": 3, "seconds": 4, "tokens": 5, "cost_usd": "0.25"},
        "organization": "meridian",
        "audience": "system",
        "tags": ["a", "b"],
        "fallbacks": [],
        **{"skills": [], "sub_agents": [], "category": "assistant", "extracts": None},
        **{"chained_action": None, "properties": {}, "required": []},
    }
    agent = Agent.objects.get()
    assert (agent.enabled, agent.is_default, agent.owner) == (False, True, admin.user)
    assert agent.prompt.version == 2
    assert [revision.author for revision in agent.revisions.all()] == ["admin", "author"]


def test_a_new_agent_needs_only_a_name_and_a_prompt(world, author):
    model = world.model()
    assert Tab(author).save(name="desk", description="Be brief.") == {}
    assert document(author)["model"] == model


def test_a_stale_tab_keeps_what_others_saved_in_other_fields(world, author, teammate, desk):
    stale = Tab(author, desk)
    world.edit(desk, by=teammate, description="Theirs.", limits={"steps": 2})
    assert stale.save(limit_seconds=9) == {}
    saved = document(author)
    assert saved["description"] == "Theirs."
    assert (saved["limits"]["steps"], saved["limits"]["seconds"]) == (2, 9)


def test_a_stale_tab_must_save_twice_to_overwrite(world, author, teammate, desk):
    stale = Tab(author, desk)
    world.edit(desk, by=teammate, description="Theirs.")
    errors = stale.save(description="Mine.", summary="Greets.")
    assert "someone saved version 2" in errors["description"]
    assert "Theirs." in stale.response.text
    assert (document(author)["description"], document(author)["summary"]) == ("Theirs.", "")

    world.edit(desk, by=teammate, description="Theirs again.")
    assert "version 3" in stale.save()["description"]
    assert stale.save() == {}
    assert (document(author)["description"], document(author)["summary"]) == ("Mine.", "Greets.")


def test_a_stale_tab_keeps_a_server_that_it_never_saw(world, admin, author, desk, mcp_server):
    first = world.server(mcp_server.url, "first")
    stale = Tab(author, desk)
    world.edit(desk, tools=[{"server": world.server(mcp_server.url, "second")}])
    assert stale.save(**{server_field(admin, first): "all"}) == {}
    assert document(author)["tools"] == [{"server": "second"}, {"server": "first"}]


def test_an_earlier_version_is_used_again_without_a_copy(world, author, desk):
    world.edit(desk, by=author, description="Second.")
    tab, first = Tab(author, desk), Prompt.objects.get(version=1).id
    world.edit(desk, description="Theirs.")
    assert "someone saved version 3" in tab.save(use_version=first)["description"]
    assert tab.save(use_version=first) == {}
    assert document(author)["description"] == PROMPT
    assert Prompt.objects.count() == 3


def test_an_agent_follows_a_shared_config_until_a_setting_is_changed(world, admin, author, desk):
    body = {"model": world.model("other"), "temperature": 0.3}
    shared = admin.api("POST", "/model-configs", body)["id"]
    tab = Tab(author, desk)
    world.edit(desk, settings={"top_p": 0.5})
    assert list(tab.save(config=shared)) == ["top_p"]
    assert tab.save() == tab.save(summary="Greets.") == {}
    assert Agent.objects.get().config_id == shared

    assert tab.save(temperature=1) == {}
    assert document(author)["model"] == body["model"]
    assert admin.api("GET", f"/model-configs/{shared}")["temperature"] == 0.3


def test_bad_input_is_named_at_its_field_and_loses_nothing(world, author, desk):
    world.agent(name="taken")
    for field, value in [
        ("name", "taken"),
        ("temperature", "3"),
        ("limit_steps", "0"),
        ("extra", "model = other"),
        ("extra", "seed"),
        ("summary", "\x00"),
    ]:
        tab = Tab(author, desk)
        assert list(tab.save(description="Hard-won words.", **{field: value})) == [field]
        assert "Hard-won words." in tab.response.text
    assert Agent.objects.get(name=desk).revisions.count() == 1


def test_only_editors_read_the_prompt_or_change_the_agent(world, teammate, outsider, member, desk):
    version = f"/admin/agents/prompt/{Prompt.objects.get().id}/change/"
    delete = page_of(desk).replace("change", "delete")
    assert outsider.browser.get(page_of(desk)).status_code == 404

    world.edit(desk, visibility="public")
    for url in (page_of(desk), version, "/admin/agents/prompt/"):
        assert "&lt;b&gt;supplier" in teammate.browser.get(url).text
        for person in (outsider, member):
            assert "supplier" not in person.browser.get(url).text
    shown = outsider.browser.get(page_of(desk)).text
    assert 'agent="desk"' in shown and "Revisions" not in shown
    assert outsider.browser.post(page_of(desk), {"summary": "Mine"}).status_code == 403
    assert outsider.browser.post(delete, {"post": "yes"}).status_code == 403
    assert teammate.browser.post(version, {"body": "Other"}).status_code == 403

    teammate.browser.post(delete, {"post": "yes"})
    assert not Agent.objects.exists()


def test_the_picker_lists_only_servers_that_may_be_bound(
    world, admin, author, outsider, mcp_server
):
    world.server(mcp_server.url, "sums", organizations=["meridian"])
    url = f"{LIST}tools/{admin.api('GET', '/servers/sums')['id']}/"
    assert "add" in [tool["name"] for tool in author.browser.get(url).json()["tools"]]
    assert outsider.browser.get(url).status_code == 404


def test_lists_say_what_to_do_when_empty_and_make_a_fixed_number_of_queries(world, door, author):
    lists = {
        "/admin/": "Ask an admin to connect one",
        LIST: "a name, a prompt and a model",
        "/admin/agents/prompt/": "every version",
        "/admin/runs/run/": "Talk to an agent",
        "/admin/runs/conversation/": "Talk to an agent",
    }

    def queries_with(more):
        for _ in range(more):
            door.chat(author, world.agent(by=author, organization="meridian"), "Hello")
        with CaptureQueriesContext(connection) as queries:
            assert {author.browser.get(url).status_code for url in lists} == {200}
        return len(queries)

    for url, advice in lists.items():
        assert advice in author.browser.get(url).text
    assert queries_with(2) == queries_with(3)


def test_folders_and_retrieval_are_set_and_cleared(admin, author, desk, library):
    for scope in ("/hr/leave", "/pay"):
        library.upload("a.txt", "Words.", scope)
    admin.api("PUT", "/folders", {"path": "/pay", "readers": []})
    tab = Tab(author, desk)
    assert author.browser.get("/admin/agents/agent/folders/").json()["paths"] == [
        "/",
        "/hr",
        "/hr/leave",
    ]
    assert tab.save(scopes="/hr/..").keys() == {"scopes"}
    assert tab.save(scopes="\n".join(map(str, range(101)))).keys() == {"scopes"}
    retrieval = {"mode": "both", "top_k": 3, "max_distance": 0.5}
    fields = {f"retrieval_{key}": value for key, value in retrieval.items()}
    assert tab.save(scopes="hr/\r\n\r\n/terms, old\r\n/hr", **fields) == {}
    saved = document(admin)
    assert (saved["scopes"], saved["retrieval"]) == (["/hr", "/terms, old"], retrieval)
    assert tab.save() == {} and document(admin) == saved
    assert tab.save(scopes="", retrieval_mode="", retrieval_max_distance="") == {}
    agent = Agent.objects.get()
    assert (agent.scopes, agent.retrieval_mode, agent.retrieval_max_distance) == ([], None, None)


def test_among_many_people_the_owner_is_typed(admin, teammate, member, desk, monkeypatch):
    monkeypatch.setattr(choosing, "MOST_LISTED", 1)
    tab = Tab(admin, desk)
    assert 'name="owner" value="author"' in tab.response.text
    assert "teammate" not in tab.response.text
    assert tab.save(owner="member") == {"owner": "No active author or admin is called “member”."}
    assert not tab.save(owner="teammate")
    assert Agent.objects.get(name=desk).owner == teammate.user


def test_the_summarizers_on_offer_are_those_that_are_served_as_such(world, admin, author, desk):
    model = world.model()
    for name, served, draft in [("was", "summarizer", "judge"), ("will", "judge", "summarizer")]:
        world.agent(name=name, model=model, category=served, visibility="public")
        admin.api("POST", f"/agents/{name}/publish", {"revision": 1})
        world.edit(name, category=draft)
    for person, offered in [(author, ["was"]), (admin, ["will"])]:
        form = Tab(person, desk).response.context["form"]
        assert list(form.suggestions["summarizers"]) == offered
