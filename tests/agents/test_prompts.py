from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import ProgrammingError, connection

from agents.models import Prompt


def test_simultaneous_versions_get_consecutive_numbers(author):
    def save(number):
        try:
            return author.api("POST", "/prompts", {"name": "p", "body": f"{number}", "version": 99})
        finally:
            connection.close()

    assert author.token
    with ThreadPoolExecutor(6) as pool:
        assert sorted(saved["version"] for saved in pool.map(save, range(6))) == [1, 2, 3, 4, 5, 6]


def test_neither_the_api_nor_sql_changes_a_version(author):
    saved = author.api("POST", "/prompts", {"name": "p", "body": "  Kept.\n"})
    for method in ("PUT", "PATCH", "DELETE"):
        author.refused(405, method, f"/prompts/{saved['id']}", {"body": "Changed."})
    for statement in ("UPDATE agents_prompt SET body = 'Changed.'", "DELETE FROM agents_prompt"):
        with pytest.raises(ProgrammingError, match="Cannot"), connection.cursor() as cursor:
            cursor.execute(statement)
    again = author.api("POST", "/prompts", {**saved, "body": "Next."})
    assert (again["version"], Prompt.objects.get(id=saved["id"]).body) == (2, "  Kept.\n")


def test_a_prompt_is_read_by_its_author_and_its_agents_editors(
    world, author, teammate, outsider, member
):
    world.agent(
        "Secret recipe.", name="desk", by=author, organization="meridian", visibility="public"
    )
    (prompt_id,) = teammate.listed("/prompts", "id")
    for person in (outsider, member):
        assert person.listed("/prompts") == []
        person.refused(404, "GET", f"/prompts/{prompt_id}")
    outsider.refused(409, "POST", "/prompts", {"name": "desk", "body": "Mine."})
    row = {"name": "copy", "prompt": prompt_id, "config": {"model": world.model()}}
    assert "prompt" in outsider.refused(400, "POST", "/agents", row)


def test_a_new_agent_never_joins_someone_elses_prompt(world, author, outsider):
    outsider.api("POST", "/prompts", {"name": "desk", "body": "Theirs."})
    world.agent(name="desk", by=author)
    prompt = author.api("GET", "/agents/desk")["prompt"]
    assert (prompt["name"], prompt["version"]) == ("desk-2", 1)


def test_a_prompt_outlives_its_author(admin, author):
    saved = author.api("POST", "/prompts", {"name": "p", "body": "Kept."})
    admin.api("DELETE", "/users/author")
    assert admin.api("GET", f"/prompts/{saved['id']}") == {**saved, "author": None}
