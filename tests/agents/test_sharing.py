"""Who reaches an agent, at every door at once."""

from contextlib import AsyncExitStack

from core.database import database_visit
from tests.agents.chat.test_browser import socket_of

EVERYONE = {"teammate", "member", "outsider"}
# What is changed next; who may then use the agent; whether pickers offer it to them.
STEPS = [
    ("/agents/desk", {"visibility": "private"}, set(), True),
    ("/agents/desk", {"organization": "meridian"}, {"teammate"}, True),
    ("/agents/desk", {"visibility": "org"}, {"teammate", "member"}, True),
    ("/users/member", {"organizations": []}, {"teammate"}, True),
    ("/users/outsider", {"organizations": ["meridian"]}, {"teammate", "outsider"}, True),
    ("/agents/desk", {"visibility": "public", "organization": None}, EVERYONE, True),
    ("/agents/desk", {"archived": True, "organization": "meridian"}, set(), False),
    ("/agents/desk", {"archived": False, "audience": "system"}, EVERYONE, False),
]


async def test_every_door_agrees_from_the_next_request(
    world, door, admin, author, teammate, outsider, member
):
    people = {person.user.username: person for person in (teammate, outsider, member)}

    def doors(person):
        headers = {"Authorization": f"Bearer {person.token}"}
        used = {
            "list": person.listed("/agents") == ["desk"],
            "completions": door.chat(person, "desk", "hello").status_code != 404,
            "model": door.http.get(f"{door.url}/v1/models/desk", headers=headers).is_success,
        }
        if person is not member:
            used["console"] = ">desk<" in person.browser.get("/admin/agents/agent/").text
            used["find"] = "desk" in person.browser.get("/admin/agents/agent/find/").text
        picked = {
            "models": "desk" in door.http.get(f"{door.url}/v1/models", headers=headers).text,
            "picker": 'value="desk"' in person.browser.get("/chat/?agent=desk").text,
            "finder": "desk" in person.browser.get("/chat/agents?search=DES").text,
        }
        return used, picked

    await database_visit(world.agent)(name="desk", by=author)
    async with AsyncExitStack() as stack:
        sockets = {
            name: await stack.enter_async_context(socket_of(p)) for name, p in people.items()
        }
        for path, change, users, is_offered in STEPS:
            await database_visit(admin.api)("PATCH", path, change)
            for name, person in people.items():
                used, picked = await database_visit(doors)(person)
                used["socket"] = "error" not in await sockets[name].ask(
                    "send", agent="desk", text="Hi"
                )
                may_use = name in users
                assert used == dict.fromkeys(used, may_use), (name, change)
                assert picked == dict.fromkeys(picked, may_use and is_offered), (name, change)
