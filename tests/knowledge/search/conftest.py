import pytest


@pytest.fixture
def search(admin):
    def ask(query, scopes=("/",), *, by=None, **keys):
        return (by or admin).api(
            "POST", "/search", {"query": query, "scopes": list(scopes), **keys}
        )

    return ask


@pytest.fixture
def sources(search):
    return lambda *args, **keys: [hit["source"] for hit in search(*args, **keys)["results"]]
