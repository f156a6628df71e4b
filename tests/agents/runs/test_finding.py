"""Finding a conversation by its words, and taking it away as a file."""

from urllib.parse import urlencode

from agents.runs.conversations import exporting
from agents.runs.models import Conversation, Message
from tests.support.attachments import Thread, picture
from tests.support.scripted import script


def said(person, title, *texts):
    conversation = Conversation.objects.create(owner=person.user, title=title)
    for text in texts:
        Message.objects.create(conversation=conversation, role="user", text=text)


def found(person, words):
    page = person.api("GET", f"/conversations/search?{urlencode({'words': words})}")
    return {match["conversation"]["title"]: match["excerpt"] for match in page["results"]}


def test_every_word_must_be_in_the_title_or_a_message(admin, member):
    said(member, "Boiler", "It leaks.", "The valve leaks, 100% of the time.", "Ärger 保証期間")
    said(member, "Long", "filler " * 50 + "a brass\nvalve " + "filler " * 50)
    said(admin, "Theirs", "valve")
    assert set(found(member, "VALV")) == {"Boiler", "Long"}
    assert found(member, "leaks valve") == {"Boiler": "The valve leaks, 100% of the time."}
    assert found(member, "boiler") == {"Boiler": ""}
    for words in ("boiler time", "ärger leaks", "保証", "%"):
        assert list(found(member, words)) == ["Boiler"]
    assert found(member, "brass leaks") == found(member, "_") == {}
    excerpt = found(member, "brass")["Long"]
    assert excerpt.startswith("…filler filler filler a brass valve") and excerpt.endswith("…")
    for words in ("", "+", "+".join("abcdefghijk")):
        assert "1 to 10" in member.refused(400, "GET", f"/conversations/search?words={words}")


def test_an_answer_is_quoted_without_its_marks_unless_they_are_sought(member):
    written = "## Valves\n\nUse **brass** `m8_bolt`s, 2**3 or 2**4.\n```sh\nfit\n```"
    said(member, "Asked", written)
    answered = Conversation.objects.create(owner=member.user, title="Answered")
    Message.objects.create(conversation=answered, role="assistant", text=written)
    exact = " ".join(written.split())
    plain = "Valves Use brass m8_bolts, 2**3 or 2**4. fit"
    assert found(member, "brass") == {"Asked": exact, "Answered": plain}
    assert found(member, "**brass**")["Answered"] == exact


def test_a_search_goes_on_past_a_page_with_no_match(member):
    for title in ("Oldest", "Middle", "Newest"):
        said(member, title, "valve" if title == "Oldest" else "pump")
    first = member.api("GET", "/conversations/search?words=valve&limit=2")
    second = member.api("GET", first["next"].partition("/api/v1")[2])
    assert first["results"] == [] and second["next"] is None
    assert [match["conversation"]["title"] for match in second["results"]] == ["Oldest"]


def test_an_export_has_every_message_and_names_what_its_owner_may_read(
    world, door, admin, member, library, monkeypatch
):
    monkeypatch.setattr(exporting, "MESSAGES_AT_ONCE", 2)
    library.add("leave.txt", "Staff get twenty-eight days of annual leave.", "/hr")
    agent, thread = world.agent(name="desk", visibility="public", scopes=["/hr"]), Thread(member)
    thread.attach("teal.png", picture())
    door.run(member, agent, "Annual leave / Größe?", thread.id)
    door.run(member, agent, failing := script({"status": 400}), thread.id)

    def exported():
        response = member.send("GET", f"/conversations/{thread.id}/export")
        assert response["Content-Disposition"].endswith("annual-leave-gr%C3%B6%C3%9Fe.txt")
        lines = b"".join(response.streaming_content).decode().splitlines()
        return [line.partition(",")[0] if line.startswith("---") else line for line in lines]

    assert exported() == [
        *("Annual leave / Größe?", ""),
        *("--- You", "Annual leave / Größe?", "[Attached: teal.png]", ""),
        *("--- desk", "ok", "[Source: leave.txt]", ""),
        *("--- You", failing, "[Not answered in full: failed]"),
    ]
    admin.api("PUT", "/folders", {"path": "/hr", "readers": []})
    assert "[Source: leave.txt]" not in exported()
