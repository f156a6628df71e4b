import re
from difflib import unified_diff

from agentconsole import variables
from core.api.views import ReadOnlyRows
from docs.generator.commands import PACKAGES
from docs.generator.pages import COMMAND, pages
from docs.generator.settings import declared
from knowledge.readers.source import DEFAULT_ENCODINGS
from tests.manual.pages import GENERATED, ROOT


def test_the_reference_is_what_the_code_says(schema):
    written, due = {page.name: page.read_text() for page in GENERATED}, pages(schema)
    assert written.keys() == due.keys(), f"Run {COMMAND}"
    stale = [
        line
        for name in due
        for line in unified_diff(written[name].splitlines(), due[name].splitlines(), name, n=0)
    ]
    assert not stale, "\n".join([f"Run {COMMAND}", *stale[:40]])


def test_every_route_says_what_it_does(schema):
    """One with no docstring is given its view's, which describes the collection."""
    silent = []
    for path, methods in schema.paths.items():
        collection = schema.paths.get("/".join(path.split("/")[:4]), {}).get("get", {})
        inherited = [None, ReadOnlyRows.__doc__]
        inherited += [collection.get("description")] * (path.count("/") > 4)
        silent += [(m, path) for m, each in methods.items() if each.get("description") in inherited]
    assert silent == []


def test_the_settings_that_are_read_are_those_that_are_declared():
    sources = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    code = "\n".join(file.read_text() for file in sources if file.name != "variables.py")
    named = re.findall(r"\b(AGENTCONSOLE_\w*[^_\W])\b", code)
    named += re.findall(r'\benv\.\w+\(\s*"(\w+)"', code)
    assert {name.removesuffix("_FILE") for name in named} <= {each.name for each in declared()}

    read = re.findall(r"\bvariables(?:\.| import )([A-Z]\w+)", code)
    assert set(declared()) - {getattr(variables, name, None) for name in read} == set()


def test_the_default_encodings_are_those_that_the_readers_are_tested_with():
    assert variables.TEXT_ENCODINGS.default == ",".join(DEFAULT_ENCODINGS)
