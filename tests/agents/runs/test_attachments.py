"""Files and images in a conversation: who meets them, and what the model is shown."""

import json
import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest
from PIL import Image

from agents.runs.attachments import images, uploads
from agents.runs.models import Attachment, Run
from agents.runs.retrieval import attached
from knowledge.models import Document
from tests.support.attachments import Thread, form, picture
from tests.support.product import until
from tests.support.scripted import ECHO, call, script
from tests.support.web import note_codes

MEMO = "# Plans\n\nThe merger closes in March.\n\n# Risks\n\nThe auditor is Quillon."


@pytest.fixture
def shown(scripted):
    return lambda: json.dumps(
        [e["body"] for e in scripted.requests() if "messages" in e["body"]][-1]
    )


@pytest.fixture
def thread(member, library):
    return Thread(member)


@pytest.fixture
def desk(world, author):
    return world.agent(by=author, visibility="public", retrieval={"mode": "off"})


@pytest.fixture
def ask(door, member, desk, thread):
    return lambda text, agent=desk: door.run(member, agent, text, thread.id)


def image_part(content=None, url=None):
    url = url or f"data:image/png;base64,{b64encode(content or picture()).decode()}"
    return {"type": "image_url", "image_url": {"url": url, "detail": "low"}}


def test_a_short_file_is_shown_whole_then_searched(thread, run_jobs, ask, shown, member):
    memo = thread.attach("memo.md", MEMO)
    assert (memo["kind"], memo["status"], memo["message"]) == ("file", "queued", None)
    run_jobs()
    run = ask("Summarize this")
    assert "March" in shown() and "Quillon" in shown() and run["notes"] == []
    assert [cited["source"] for cited in run["citations"]] == ["memo.md"]
    (listed,) = thread.listed()
    assert listed["status"] == "ready" and listed["message"]
    assert thread.download(memo) == MEMO.encode()
    assert member.api("GET", f"/conversations/{thread.id}")["title"] == "Summarize this"
    assert ask("Who is the auditor?")["citations"] and shown().count("Quillon") == 1


def test_a_long_file_is_read_by_its_beginning_and_by_search(
    thread, run_jobs, ask, shown, monkeypatch
):
    monkeypatch.setattr(attached, "MAX_WHOLE_CHARS", 2000)
    parts = [f"# Part {n}\n\n" + f"Filler{n} goes on. " * 20 for n in range(60)]
    thread.attach("long.md", "\n\n".join([*parts, "# End\n\nThe zeppelin lands at noon."]))
    thread.attach("memo.md", MEMO)
    run_jobs()
    assert note_codes(ask("When does the zeppelin land?")) == ["attachment_cut"]
    assert all(word in shown() for word in ("Filler0 ", "noon", "Quillon", "too long"))
    assert sum(f"Filler{n} " in shown() for n in range(60)) < 30
    assert ask("And the zeppelin?")["notes"] == [] and "noon" in shown()


def test_the_search_tool_reads_attachments_too(thread, run_jobs, ask, world):
    thread.attach("memo.md", MEMO)
    run_jobs()
    agent = world.agent(visibility="public", scopes=["/hr"], retrieval={"mode": "tool"})
    assert "Quillon" in ask(script(call("search", query="auditor"), ECHO), agent)["text"]


def test_a_turn_waits_for_a_file_but_not_for_ever(
    thread, run_jobs, ask, door, desk, shown, monkeypatch
):
    thread.attach("memo.md", MEMO)
    with monkeypatch.context() as patch:
        patch.setattr(attached, "MAX_WAIT_SECONDS", 0.3)
        assert note_codes(ask("Summarize this")) == ["attachment_indexing"]
    assert "still being indexed" in shown()
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(door.chat, thread.person, desk, "Now?", thread.id)
        until(lambda: Run.objects.count() == 2, 20)
        time.sleep(0.3)
        path = f"{thread.route}/{thread.listed()[0]['id']}"
        assert "on a turn" in thread.person.refused(409, "DELETE", path)
        run_jobs()
    assert (
        asking.result().is_success
        and "being indexed" not in shown()
        and "March" in shown()
        and "Quillon" in shown()
    )


def test_a_file_that_failed_is_a_note(thread, run_jobs, ask):
    thread.attach("broken.pdf", b"%PDF-1.7 and nothing else")
    run_jobs()
    (listed,) = thread.listed()
    assert listed["status"] == "failed" and listed["error"]["message"]
    run = ask("Summarize this")
    assert (run["status"], note_codes(run)) == ("succeeded", ["attachment_failed"])


def test_nobody_else_meets_an_attachment(
    thread, run_jobs, ask, shown, world, door, admin, author, member
):
    memo, photo = thread.attach("memo.md", MEMO), thread.attach("holiday.png", picture())
    run_jobs()
    run = ask("Summarize this")
    original = f"/runs/{run['id']}/passages/{run['citations'][0]['passages'][0]['chunk']}/file"
    assert member.send("GET", original).status_code == 200
    for staff in (admin, author):
        page = staff.browser.get(f"/admin/runs/run/{run['id']}/change/").content.decode()
        paths = [f"/runs/{run['id']}", f"/runs/{run['id']}/context", "/documents", "/jobs"]
        found = staff.api("POST", "/search", {"query": "merger", "scopes": ["/"]})
        seen = json.dumps([page, found, *(staff.api("GET", path) for path in paths)])
        assert not any(word in seen for word in ("Quillon", "memo.md", "holiday", "iVBOR"))
        download = f"{thread.route}/{photo['id']}/file"
        for path in (thread.route, download, original, f"/documents/{memo['document']}"):
            staff.refused(404, "GET", path)
        staff.refused(404, "POST", thread.route, **form("a.txt", "a"))
        staff.refused(404, "DELETE", f"{thread.route}/{memo['id']}")
    member.refused(404, "GET", f"{Thread(member).route}/{memo['id']}")
    member.refused(404, "GET", "/conversations/nonsense/attachments")
    door.run(member, world.agent(visibility="public", scopes=["/"]), "Who is the auditor?")
    assert "Quillon" not in shown()


@pytest.mark.parametrize("deleted", ["attachment", "conversation", "person"])
def test_what_is_deleted_takes_its_document_along(thread, run_jobs, ask, admin, member, deleted):
    memo = thread.attach("memo.md", MEMO)
    run_jobs()
    run = ask("Summarize this")
    if deleted == "attachment":
        member.api("DELETE", f"{thread.route}/{memo['id']}")
        assert member.api("GET", f"/runs/{run['id']}")["citations"] == []
        assert ask("Who is the auditor?")["citations"] == []
    elif deleted == "conversation":
        member.api("DELETE", f"/conversations/{thread.id}")
    else:
        admin.api("DELETE", "/users/member")
    assert not Attachment.objects.exists() and not Document.objects.filter(deleted_at=None)


def test_images_go_with_their_message_and_are_stored_as_references(thread, ask, shown, monkeypatch):
    first = thread.attach("one.png", picture())
    assert (first["kind"], first["status"], first["error"]) == ("image", "ready", None)
    sent = b64encode(thread.download(first)).decode()
    assert ask("")["notes"] == [] and sent in shown()
    assert ask("And its color?")["notes"] == [] and shown().index(sent) < shown().index("color?")
    stored = json.dumps(list(Run.objects.values_list("context_json")))
    assert stored.count(first["id"]) == 2 and sent not in stored
    monkeypatch.setattr(images, "MAX_IMAGES_SHOWN", 1)
    thread.attach("two.jpg", picture("JPEG"))
    assert note_codes(ask("And this?")) == ["images_cut"]
    assert sent not in shown() and "data:image/jpeg" in shown()


def test_a_model_that_takes_no_images_gets_a_marker(thread, ask, world, shown):
    agent = world.agent(visibility="public", model=world.model(takes_images=False))
    thread.attach("one.png", picture())
    assert note_codes(ask("What is it?", agent)) == ["images_left_out"]
    assert "cannot see it" in shown() and "base64" not in shown()


def test_images_are_kept_upright_small_and_without_metadata(thread):
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Cameraworks"})
    kept = thread.download(thread.attach("a.png", picture("JPEG", (4000, 1000), exif=exif)))
    assert Image.open(BytesIO(kept)).size == (500, 2000) and b"Cameraworks" not in kept
    for content, pixel in [
        (picture("WEBP", lossless=True), (0, 128, 128)),
        (picture("GIF"), (0, 128, 128)),
        (picture(mode="RGBA", color=(1, 2, 3, 4)), (1, 2, 3, 4)),
        (picture(mode="I;16", color=100 << 8), (100, 100, 100)),
    ]:
        kept = thread.download(thread.attach("pasted", content))
        assert Image.open(BytesIO(kept)).getpixel((0, 0)) == pixel


def test_past_a_limit_a_file_is_refused_by_name(thread, member, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_ATTACHMENT_BYTES", 1 << 20)
    monkeypatch.setattr(uploads, "MAX_ATTACHMENTS", 1)
    for status, name, content, cause in [
        (400, "a.txt", "", "empty"),
        (400, "a.bmp", picture("BMP"), "PNG, JPEG"),
        (400, "a.png", picture(size=(400, 400))[:200], "damaged"),
        (413, "a.png", picture(size=(9000, 8000), mode="1", color=0), "megapixels"),
        (413, "a.txt", "x" * (1 << 20) + "x", "1 MiB"),
    ]:
        message = member.refused(status, "POST", thread.route, **form(name, content))
        assert cause in message and name in message
    thread.attach("a.txt", "One.")
    assert "1 attachments" in member.refused(409, "POST", thread.route, **form("b.txt", "Two."))
    assert len(thread.listed()) == 1


def test_openai_parts_become_attachments(door, member, desk, library, shown, run_jobs):
    assert not member.listed("/conversations", "id")
    file = {"filename": "memo.md", "file_data": b64encode(MEMO.encode()).decode()}
    messages = [
        {"role": "user", "content": [image_part()]},
        {"role": "assistant", "content": "A teal field."},
        {"role": "user", "content": [{"type": "file", "file": file}, image_part(picture("JPEG"))]},
    ]
    with ThreadPoolExecutor(1) as pool:
        asking = pool.submit(door.post, member, {"model": desk, "messages": messages})
        until(Attachment.objects.exists, 20)
        run_jobs()
    marks = ["data:image/png", "teal field", "Quillon", "data:image/jpeg"]
    assert sorted(marks, key=shown().index) == marks
    route = f"/conversations/{asking.result().headers['X-Conversation-Id']}/attachments"
    assert member.listed(route, "kind") == ["image", "file", "image"]


def test_a_part_that_cannot_be_taken_leaves_nothing(door, member, desk, scripted):
    for role, part, cause in [
        ("user", image_part(url=f"{scripted.url}/cat.png"), "No address is fetched"),
        ("user", image_part(url="data:image/png;base64,?!"), "base64"),
        ("user", image_part(b"not a picture"), "PNG, JPEG"),
        ("user", {"type": "file", "file": {"file_id": "file-1"}}, "file_data"),
        ("system", image_part(), "Only a user's"),
    ]:
        messages = [{"role": role, "content": [part]}, {"role": "user", "content": "Hi"}]
        response = door.post(member, {"model": desk, "messages": messages})
        assert response.status_code == 400 and cause in response.json()["error"]["message"]
    assert not scripted.seen and not member.listed("/conversations", "id")
