import csv
import io
import json

import pytest
from django.db import IntegrityError, connection

from agents.extractors import export, jobs
from agents.extractors.tasks import finish_waiting_extractions
from agents.runs.models import Run
from core.jobs.models import Job
from core.spreadsheets import cell
from tests.support.console import words
from tests.support.scripted import call, script

LABELS = {"origin": "suppliers", "doctype": "invoice"}
CONTRACT = {"number": {"type": "string"}, "total": {"type": "number"}}


def extractor(world, **keys):
    usual = {"category": "extractor", "extracts": LABELS, "properties": CONTRACT}
    return world.agent("Read the invoice.", **usual | keys)


def invoice(**output):
    """A file that makes the model answer with `output`."""
    return f"An invoice. {script({'text': json.dumps(output)})}"


def extraction_of(person, document):
    [found] = person.api("GET", f"/extractions?document={document['id']}")["results"]
    return found


def questions(scripted):
    return [request for request in scripted.requests() if "messages" in request["body"]]


def page_of(person, document):
    return words(person.browser.get(f"/admin/knowledge/document/{document['id']}/change/"))


def exported(person, query=""):
    response = person.send("GET", f"/extractions/export?{query}")
    assert response.streaming, response.content
    return b"".join(response.streaming_content).decode("utf-8-sig")


def test_the_database_demands_a_contract_and_allows_one_extractor_for_a_pair(world, admin):
    first, other = extractor(world), extractor(world, extracts=LABELS | {"doctype": "receipt"})
    for change, constraint in [
        ("output_schema_json = ''", "extractor_has_a_contract"),
        ("extracts_doctype = 'invoice'", "one_extractor_per_doctype"),
    ]:
        with pytest.raises(IntegrityError, match=constraint), connection.cursor() as cursor:
            cursor.execute(f"UPDATE agents_agent SET {change} WHERE name = %s", [other])
    claim = ("PUT", f"/agents/{other}/document", {"extracts": LABELS})
    assert "already extracts" in admin.refused(409, *claim)
    admin.api("PATCH", f"/agents/{first}", {"archived": True})
    admin.api(*claim)


def test_each_version_is_extracted_once_by_the_served_revision_as_its_uploader(
    world, library, author, scripted
):
    name = extractor(world, visibility="public")
    world.admin.api("POST", f"/agents/{name}/publish", {})
    world.edit(name, description="A draft.", extracts=LABELS | {"doctype": "receipt"})
    text = invoice(total=12.5, number="007")

    document = library.add("a.txt", text, "/in", author)
    assert author.listed("/extractions", "id") == []
    for _ in range(2):
        library.add("a.txt", text, "/in", author, **LABELS)
    [request] = questions(scripted)
    assert "An invoice." in json.dumps(request["body"]) and "A draft" not in str(request["body"])
    found = extraction_of(author, document)
    assert (found["status"], found["agent"], found["revision"]) == ("succeeded", name, 1)
    assert found["output"] == {"total": 12.5, "number": "007"}
    assert author.api("GET", f"/runs/{found['run']}")["user"] == "author"
    assert author.listed("/conversations", "id") == []
    assert "number 007" in page_of(author, document)
    assert "total: 12.5" in words(author.browser.get("/admin/extractors/extraction/"))
    author.refused(409, "POST", f"/extractions/{found['id']}/retry")

    library.add("a.txt", invoice(number="8", total=1), "/in", author)
    assert extraction_of(author, document)["version"] == 2
    receipt = library.add("b.txt", text, "/in", author, **LABELS | {"doctype": "receipt"})
    assert extraction_of(author, receipt)["error"]["code"] == "no_extractor"
    author.api("DELETE", f"/documents/{document['id']}")
    assert author.listed(f"/extractions?agent={name}", "id") == []


def test_a_document_says_why_it_was_not_extracted_and_can_be_retried(
    world, library, admin, author, outsider, scripted
):
    document = library.add("a.txt", invoice(number="1", total=2), "/in", author, **LABELS)
    retry = f"/admin/extractors/extraction/{extraction_of(author, document)['id']}/retry/"

    def retried():
        assert author.browser.post(retry).status_code == 302
        return page_of(author, library.settled(document))

    assert "No agent extracts origin “suppliers”" in page_of(author, document)
    name = extractor(world, by=outsider)
    page = retried()
    assert "is not shared with author" in page and name not in page
    world.edit(name, visibility="public")
    admin.api("PUT", "/folders", {"path": "/in", "readers": ["meridian"]})
    assert "closed to the owner of the extractor" in retried()
    assert questions(scripted) == []
    admin.api("PUT", "/folders", {"path": "/in", "readers": None})
    admin.api("PATCH", f"/agents/{name}", {"enabled": False})
    assert "is switched off" in retried()
    admin.api("PATCH", f"/agents/{name}", {"enabled": True})
    assert "total 2" in retried()


def test_only_readers_of_its_folder_reach_a_result_or_its_run(
    world, library, admin, author, outsider, member
):
    extractor(world, by=outsider, visibility="public")
    document = library.add("a.txt", invoice(number="secret", total=2), "/in", author, **LABELS)
    found = extraction_of(author, document)
    run = f"/runs/{found['run']}"
    conversation = outsider.api("GET", run)["conversation"]
    author.refused(404, "GET", f"/conversations/{conversation}/messages")
    assert member.listed("/extractions", "id") == []

    for reader, other, readers in [(author, outsider, "meridian"), (outsider, author, "elsewhere")]:
        admin.api("PUT", "/folders", {"path": "/in", "readers": [readers]})
        assert reader.api("GET", run)["output"]["number"] == "secret"
        assert "secret" in exported(reader) and "secret" not in exported(other)
        for path in (run, f"{run}/context", f"/extractions/{found['id']}"):
            other.refused(404, "GET", path)
        assert other.browser.get(f"/admin/runs/run/{found['run']}/change/").status_code == 404


def test_a_long_text_or_a_bad_answer_fails_and_an_outage_is_tried_again(
    world, library, admin, run_jobs, monkeypatch, scripted
):
    extractor(world)

    def outcome(name, text):
        return extraction_of(admin, library.add(name, text, "/in", **LABELS))

    monkeypatch.setattr(jobs, "MAX_TEXT_CHARS", 200)
    assert outcome("huge.txt", "word " * 50)["error"]["code"] == "text_too_long"
    assert questions(scripted) == []
    refusal = script({"status": 400, "code": "context_length_exceeded"})
    assert "too long for the extractor's model" in outcome("long.txt", refusal)["error"]["message"]
    bad = outcome("bad.txt", invoice(total="many"))
    assert (bad["status"], bad["output"]) == ("failed", None) and "contract" in bad["error"][
        "message"
    ]

    down = {"status": 503, "headers": {"retry-after": "0"}}
    waiting = outcome("down.txt", script(down))
    assert Job.objects.first().status == "queued"
    admin.api("POST", f"/jobs/{Job.objects.first().id}/cancel")
    assert admin.api("GET", f"/extractions/{waiting['id']}")["status"] == "failed"


def test_a_job_that_is_done_twice_does_not_ask_the_model_again(world, library, admin, scripted):
    extractor(world)
    document = library.add("a.txt", invoice(number="1", total=2), "/in", **LABELS)
    # As a worker leaves it that dies between the run's end and its own.
    with connection.cursor() as cursor:
        cursor.execute("UPDATE extractors_extraction SET status = 'running', output_json = ''")
    Job.objects.filter(kind="extract_document").update(status="queued")
    assert extraction_of(admin, library.settled(document))["output"] == {"number": "1", "total": 2}
    assert len(questions(scripted)) == Run.objects.count() == 1


def test_an_export_has_every_row_and_key_and_text_stays_text(world, library, admin, monkeypatch):
    name = extractor(world)
    library.add("=a.txt", invoice(total=-3, number="007"), "/in", **LABELS)
    world.edit(
        name, properties=CONTRACT | {"lines": {"type": "array", "items": {"type": "string"}}}
    )
    nested = {"number": '=1+1;"é"\n\u2028', "total": 0, "lines": ["é", "=2"]}
    library.add("b.txt", invoice(**nested), "/in/late", **LABELS)
    library.add("c.txt", "Hello.", "/in", origin="suppliers", doctype="letter")
    monkeypatch.setattr(export, "BATCH", 2)

    first, second, third = csv.DictReader(io.StringIO(exported(admin), newline=""))
    assert list(first)[-3:] == ["output.number", "output.total", "output.lines"]
    assert (first["source"], *list(first.values())[-3:]) == ("'=a.txt", "'007", "-3", "")
    assert list(second.values())[-3:] == [f"'{nested['number']}", "0", '["é", "=2"]']
    assert third["status"] == "skipped" and "No agent" in third["error"]
    lines = exported(admin, f"format=jsonl&agent={name}&scope=/in/late").splitlines()
    assert [json.loads(line)["output"] for line in lines] == [nested]
    assert "format" in admin.refused(400, "GET", "/extractions/export?format=xlsx")


def test_a_cell_is_marked_only_if_a_spreadsheet_would_change_it():
    marked = ["=A1", " @x", "+44 20", "-", "\tx", "'x", "01", "4" * 12, "1.50", "12E4", 10**15]
    assert [cell(value) for value in marked] == [f"'{value}" for value in marked]
    plain = ["0", "0.5", "4471", "A-1", "0 left", "a=b", -2.5, 10**14]
    assert [cell(value) for value in plain] == [str(value) for value in plain]
    assert [cell(value) for value in (None, False, {})] == ["", "false", "{}"]


def test_it_waits_with_its_run_for_an_approval(world, library, admin, mcp_server, run_jobs):
    extractor(world, tools=[{"server": world.server(mcp_server.url), "approve": ["remember"]}])
    text = script(call("remember", fact="A"), {"text": '{"number": "7"}'})
    kept, dropped = (library.add(f"{name}.txt", name + text, "/in", **LABELS) for name in "ab")
    finish_waiting_extractions()
    assert admin.listed("/extractions", "status") == ["waiting"] * 2
    assert "waits for an approval" in page_of(admin, kept)
    assert not Job.objects.exclude(status="succeeded")

    admin.api("POST", f"/runs/{extraction_of(admin, dropped)['run']}/cancel")
    admin.api("POST", f"/approvals/{admin.listed('/approvals?status=pending', 'id')[0]}/approve")
    run_jobs()
    finish_waiting_extractions()
    assert extraction_of(admin, dropped)["error"]["code"] == "cancelled"
    assert (extraction_of(admin, kept)["output"], len(mcp_server.calls)) == ({"number": "7"}, 1)
    assert "output.total" in exported(admin, "format=csv&status=succeeded")
