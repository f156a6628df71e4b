from core.accounts.models import Organization
from knowledge.models import Folder

SEARCH = {"id": "find", "search": "torque of {{run.part}}"}


def test_it_finds_only_what_every_reader_of_the_run_may_read(studio, library, author):
    library.upload("open.txt", "The torque of A-114 is 12 Nm.", "/specs")
    library.add("closed.txt", "The torque of A-114 will be 14 Nm.", "/plans")
    folder = Folder.objects.create(path="/plans", is_closed=True)

    def found(**keys):
        name = studio.save(SEARCH, **keys)
        result = studio.settled(studio.start(name, part="A-114"))["result"]
        sources = sorted(each["source"] for each in result["results"])
        return sources, [note["code"] for note in result["notes"]]

    assert found() == (["closed.txt", "open.txt"], [])
    assert found(organization="meridian") == (["open.txt"], ["scope_closed"])
    assert "closed to you" in studio.of(author).refusal(SEARCH | {"scopes": ["/plans"]})
    folder.readers.add(Organization.objects.get(name="meridian"))
    assert found(organization="meridian") == (["closed.txt", "open.txt"], [])
