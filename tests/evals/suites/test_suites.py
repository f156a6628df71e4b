import io

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from evals.models import Case, EvalRun, Gate, Suite
from evals.suites import services
from tests.support.console import submit, words
from tests.support.scripted import script

CASES = "/suites/basics/cases"


@pytest.fixture
def suite(author, world):
    world.agent(script({"text": "It is 4."}), name="desk", by=author, organization="meridian")
    author.api("POST", "/suites", {"name": "basics", "agent": "desk"})
    return Suite.objects.get()


def named(content, name="cases.csv"):
    file = io.BytesIO(content.encode())
    file.name = name
    return file


def upload(person, path, content, **fields):
    headers = {"Authorization": f"Bearer {person.token}"}
    return Client().post(f"/api/v1{path}", {"file": named(content), **fields}, headers=headers)


def test_a_suite_is_its_agents_editors_and_each_reference_is_checked(
    suite, author, teammate, outsider, member, world
):
    shown = teammate.api("GET", "/suites/basics")
    assert (shown["organization"], shown["live_tools"], shown["case_count"]) == ("meridian", [], 0)
    assert teammate.api("PUT", "/suites/basics", shown) == shown
    (id,) = teammate.api("POST", CASES, [{"input": "Hi"}])["ids"]
    for person in (outsider, member):
        assert person.listed("/suites") == []
        for method, path in [
            *(("PATCH", "/suites/basics"), ("GET", CASES), ("POST", CASES), ("PUT", CASES)),
            *(("DELETE", f"{CASES}/{id}"), ("GET", f"{CASES}/export")),
        ]:
            person.refused(404, method, path, [])
        assert upload(person, f"{CASES}/preview", "input\nHi").status_code == 404
    for page in ("change", "settings", "add-case", f"cases/{id}", "export-cases", "import-cases"):
        assert outsider.browser.get(f"/admin/evals/suite/{suite.id}/{page}/").status_code == 404

    private, public = world.agent(by=outsider), world.agent(by=outsider, visibility="public")
    member.refused(403, "POST", "/suites", {"name": "mine", "agent": public})
    assert "agent" in author.refused(403, "POST", "/suites", {"name": "mine", "agent": public})
    assert "agent" in author.refused(400, "POST", "/suites", {"name": "mine", "agent": private})
    assert "judge" in author.refused(400, "PATCH", "/suites/basics", {"judge": private})
    author.refused(409, "POST", "/suites", {"name": "basics", "agent": "desk"})
    author.api("PATCH", "/suites/basics", {"judge": public})

    gate = Gate.objects.create(agent=suite.agent, suite=suite, min_score=1)
    author.refused(409, "PATCH", "/suites/basics", {"agent": world.agent(by=author)})
    author.refused(409, "DELETE", "/suites/basics")
    gate.delete()
    author.api("DELETE", "/suites/basics")
    assert not Case.objects.exists()


def test_cases_are_written_whole_or_not_at_all(suite, author, monkeypatch):
    good = {"input": "Two and two?", "expected": {"answer": 4, "tools": []}}
    for bad, said in [
        ({"input": " "}, "[1].input"),
        ({"input": [{"role": "robot", "text": "Hi"}]}, "[1].input[0].role"),
        ({"input": "A", "expected": {"tool": []}}, "[1].expected.tool: Unknown key"),
        ({"input": "A", "expected": {"regex": "("}}, "[1].expected.regex"),
        ({"input": "A", "expected": {"json_schema": {"type": "x"}}}, "[1].expected.json_schema"),
        ({"input": "A" * 200_001}, "200,000"),
        ("A", "[1]: A case is an object"),
    ]:
        assert said in author.refused(400, "POST", CASES, [good, bad])
    assert "Line 3" in upload(author, CASES, "input,answer\nA,1\n,2\n").json()["error"]["message"]
    preview = upload(author, f"{CASES}/preview", "Frage,x\nA,1\n", columns='{"Frage": "input"}')
    assert preview.json()["cases"][0]["metadata"] == {"x": "1"}
    assert not Case.objects.exists()

    first, second = author.api("POST", CASES, [good, {"name": "b", "input": 'Say "é"'}])["ids"]
    shown = author.api("GET", f"{CASES}/{first}")
    assert shown["expected"] == {"answer": "4", "tools": []}
    assert author.api("PUT", f"{CASES}/{first}", shown) == shown
    assert author.api("PATCH", f"{CASES}/{first}", {"name": "a"}) == shown | {"name": "a"}
    assert author.listed(f"{CASES}?search=%22%C3%A9", "id") == [second]
    assert author.listed(f"{CASES}?search=answer", "id") == []

    exported = b"".join(author.send("GET", f"{CASES}/export").streaming_content).decode()
    assert upload(author, CASES, exported).json()["created"] == 2
    ids = author.api("PUT", CASES, [{"input": "New"}, {"name": "b", "input": "Changed"}, good])[
        "ids"
    ]
    assert ids[1:] == [second, first]
    assert author.listed(CASES, "input") == ["Two and two?", "Changed", "New"]
    author.api("DELETE", f"{CASES}/{first}")
    monkeypatch.setattr(services, "MAX_CASES", 2)
    author.refused(413, "POST", CASES, [good])


def test_from_an_agents_page_to_a_score(author, world, run_jobs):
    world.agent(script({"text": "It is 4."}), name="desk", by=author)
    agent = author.api("GET", "/agents/desk")["id"]
    agents_page = f"/admin/agents/agent/{agent}/change/"
    assert "Add a suite" in words(author.browser.get(agents_page))
    fields = {"name": "basics", "agent": agent, "concurrency": 8, "live_tools": "order\r\n"}
    page = submit(author, "/admin/evals/suite/add/", **fields)
    assert "really called in every run" in words(page) and "0 cases" in words(page)
    base = f"/admin/evals/suite/{Suite.objects.get().id}"
    settings = author.browser.get(f"{base}/settings/")
    assert "Settings of basics" in words(settings) and 'name="dataset"' not in settings.text

    table = "Frage,Antwort\n" + "".join(f"<b>Sum {n}</b>,{4 + n % 2}\n" for n in range(22))
    assert "No column is the input" in words(
        submit(author, f"{base}/preview-cases/", file=named(table))
    )
    chosen = {"column": ["Frage", "Antwort"], "role": ["input", "answer"]}
    preview = submit(author, f"{base}/preview-cases/", file=named(table), **chosen)
    assert "Add 22 cases" in words(preview) and "<b>" not in preview.text
    with CaptureQueriesContext(connection) as made:
        page = submit(author, f"{base}/import-cases/", file=named(table), **chosen)
    assert "1\u201320 of 22" in words(page) and "<b>Sum" not in page.text
    assert sum("evals_case" in query["sql"] for query in made) < 12
    assert "Sum 2" not in words(author.browser.get(f"{base}/change/?q=sum+1"))

    assert "Tick some cases" in words(submit(author, f"{base}/run/", which="ticked"))
    assert "no revision 9" in words(submit(author, f"{base}/run/", revision=9))
    ids = author.listed(CASES, "id")
    submit(author, f"{base}/delete-cases/", ticked=ids[2:])
    author.browser.post(f"{base}/run/", {"which": "all"})
    started = author.browser.post(f"{base}/run/?q=sum+1", {"which": "found", "repeats": 2})
    latest = EvalRun.objects.first()
    assert started.url == f"/admin/evals/evalrun/{latest.id}/change/"
    assert (latest.only_cases, latest.repeats) == ([ids[1]], 2)
    run_jobs()
    for path in (agents_page, "/admin/evals/suite/", f"{base}/change/"):
        assert "answer 50%" in words(author.browser.get(path))


def test_the_editor_keeps_what_it_was_not_asked_to_change(suite, author):
    base = f"/admin/evals/suite/{suite.id}"
    typed = {"role": ["user", "assistant", "user"], "text": ["Hi", "Hello", "Stock\r\nof A?"]}
    typed |= {"no_tools": "on", "agents": "scout\r\n", "json_schema": "{}", "metadata": "topic: a"}
    assert "not both" in words(submit(author, f"{base}/add-case/", **typed, tools="order"))
    refused = submit(author, f"{base}/add-case/", **typed, regex="(")
    assert "regex" in refused.context["form"].errors and "Hello" in refused.text
    assert f"Not saved. {refused.context['form']['regex'].label}" in words(refused)
    submit(author, f"{base}/add-case/", **typed)
    case = Case.objects.get()
    assert case.expected == {"tools": [], "agents": ["scout"], "json_schema": {}}
    assert case.input[2] == {"role": "user", "text": "Stock\nof A?"}

    odd = {
        "expected": case.expected | {"contains": [" a\nb"]},
        "metadata": {"topic": "a", "n": [1]},
    }
    before = author.api("PATCH", f"{CASES}/{case.id}", odd)
    page = f"{base}/cases/{case.id}/"
    assert author.browser.get(page).context["form"]["no_tools"].value()
    submit(author, page, **typed, contains=" a\r\nb")
    assert author.api("GET", f"{CASES}/{case.id}") == before
    submit(author, page, role="user", text="Only this", answer="4")
    case = Case.objects.get()
    assert (case.input, case.expected, case.metadata) == ("Only this", {"answer": "4"}, {"n": [1]})


def test_the_cases_come_first_only_for_someone_who_is_working_on_them(suite, author):
    last = author.api("POST", CASES, [{"input": f"Question {n}"} for n in range(21)])["ids"][-1]
    page = f"/admin/evals/suite/{suite.id}"
    shown = words(author.browser.get(f"{page}/change/"))
    assert shown.index("Is it better?") < shown.index("Question 0")
    shown = words(submit(author, f"{page}/cases/{last}/", role="user", text="Reworded"))
    assert shown.index("Reworded") < shown.index("Is it better?")
