import pytest
from django.db import IntegrityError

from agents.models import Agent


@pytest.mark.parametrize(
    ("visibility", "organization", "seen_by", "edited_by"),
    [
        ("private", None, {"author"}, {"author"}),
        ("private", "meridian", {"author", "teammate"}, {"author", "teammate"}),
        ("org", "meridian", {"author", "teammate", "member"}, {"author", "teammate"}),
        ("public", None, {"author", "teammate", "member", "outsider"}, {"author"}),
    ],
)
def test_who_sees_and_who_edits(
    world,
    door,
    admin,
    author,
    teammate,
    outsider,
    member,
    visibility,
    organization,
    seen_by,
    edited_by,
):
    agent = world.agent(
        "Secret recipe.", by=author, visibility=visibility, organization=organization
    )
    path = f"/agents/{agent}"
    for person in (admin, author, teammate, outsider, member):
        name = person.user.username
        sees, edits = name in {"admin", *seen_by}, name in {"admin", *edited_by}
        assert person.listed("/agents") == [agent] * sees
        assert [model.id for model in door.client(person).models.list()] == [agent] * sees
        assert door.chat(person, agent, "hello").status_code == (200 if sees else 404)
        assert door.chat(person, f"{agent}@1", "hello").status_code == (200 if edits else 404)
        assert ("Secret recipe." in person.send("GET", path).content.decode()) == edits
        status = 200 if edits else 403 if sees else 404
        for method, suffix in [("GET", "/document"), ("GET", "/revisions"), ("PATCH", "")]:
            assert person.send(method, path + suffix, {}).status_code == status
        if not edits:
            person.refused(status, "DELETE", path)
            assert person.send("PUT", f"{path}/document", {"tags": []}).status_code in (403, 409)


def test_an_invisible_agent_answers_as_a_missing_one(world, door, member):
    def answers():
        return member.refused(404, "GET", "/agents/desk"), door.chat(member, "desk", "hi").json()

    missing = answers()
    world.agent(name="desk")
    assert answers() == missing


def test_leaving_an_organization_or_the_staff_counts_at_once(world, admin, author, teammate):
    agent = world.agent(by=author, organization="meridian")
    admin.api("PATCH", "/users/teammate", {"organizations": []})
    teammate.refused(404, "GET", f"/agents/{agent}")
    admin.api("PATCH", "/users/author", {"role": "member"})
    author.refused(404, "GET", f"/agents/{agent}/document")


def test_only_an_admin_hands_an_agent_on(world, admin, author, teammate):
    path = f"/agents/{world.agent(by=author, organization='meridian')}"
    teammate.refused(403, "PATCH", path, {"owner": "teammate"})
    assert teammate.api("PUT", path, teammate.api("GET", path))["owner"] == "author"
    assert admin.api("PATCH", path, {"owner": "teammate"})["owner"] == "teammate"


def test_there_is_at_most_one_default_and_an_admin_chooses_it(world, door, admin, author, member):
    first, second = world.agent(visibility="public"), world.agent(by=author)
    assert door.chat(admin, None, "hello").status_code == 404
    admin.api("PATCH", f"/agents/{first}", {"is_default": True})
    assert door.run(member, None, "hello")["agent"] == first
    author.refused(403, "PATCH", f"/agents/{second}", {"is_default": True})
    admin.api("PATCH", f"/agents/{second}", {"is_default": True})
    assert [agent.name for agent in Agent.objects.filter(is_default=True)] == [second]
    assert door.chat(member, None, "hello").status_code == 404
    with pytest.raises(IntegrityError):
        Agent.objects.update(is_default=True)


def test_a_system_or_disabled_agent_stays_out_of_pickers(world, door, admin):
    hidden, disabled = world.agent(audience="system"), world.agent(tags=["old"])
    admin.api("PATCH", f"/agents/{disabled}", {"enabled": False})
    assert list(door.client(admin).models.list()) == []
    assert door.run(admin, hidden, "hello")["text"] == "ok"
    assert admin.listed("/agents?enabled=false") == admin.listed("/agents?tag=old") == [disabled]
