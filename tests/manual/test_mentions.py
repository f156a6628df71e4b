"""What the pages link to and name is there."""

import re
import subprocess

from django.core.management import get_commands, load_command_class

from docs.generator.commands import actions_of
from docs.generator.settings import declared
from tests.manual.pages import (
    DOCS,
    GENERATED,
    ROOT,
    WRITTEN,
    anchors,
    blocks,
    code_spans,
    links,
    name_of,
)

NOT_IN_THE_SCHEMA = {"/healthz", "/readyz", "/parts/{id}"}  # the last is another service's


def mentions(pattern):
    """Each match in the written pages' code, with its page."""
    found = [
        (name_of(page), match)
        for page in WRITTEN
        for code in (*code_spans(page), *(each.text for each in blocks(page)))
        for match in re.findall(pattern, code, re.MULTILINE)
    ]
    assert found
    return found


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_link_within_the_project_leads_somewhere():
    inside = [
        (page, link) for page in WRITTEN + GENERATED for link in links(page) if ":" not in link
    ]
    assert len(inside) > 500
    assert [(name_of(page), link) for page, link in inside if not leads_somewhere(page, link)] == []


def test_every_page_that_the_code_names_exists():
    search = ["git", "grep", "-Io", r"\bdocs/[a-z/-]*\.md", "--", ":!*.md"]
    named = subprocess.check_output(search, cwd=ROOT, text=True).splitlines()
    assert [each for each in named if not (ROOT / each.partition(":")[2]).exists()] == []


def test_the_index_lists_every_page():
    listed = {DOCS / link.partition("#")[0] for link in ["README.md", *links(DOCS / "README.md")]}
    assert set(DOCS.rglob("*.md")) - listed == set()


def test_every_route_that_is_named_exists(schema):
    def segments(path):
        return path.removeprefix("/api/v1").split("/")

    def fits(written, path):
        pairs = zip(segments(written), segments(path), strict=False)
        is_as_long = len(segments(written)) == len(segments(path))
        return is_as_long and all(one == other or "{" in one + other for one, other in pairs)

    assert [
        (page, method, written)
        for page, (method, written) in mentions(r"^(GET|POST|PUT|PATCH|DELETE) (/[^\s?\[]+)")
        if written not in NOT_IN_THE_SCHEMA
        and not any(method.lower() in has and fits(written, at) for at, has in schema.paths.items())
    ] == []


def test_every_command_that_is_named_has_its_action_and_its_options():
    def exists(name, rest):
        if name not in get_commands():
            return False
        parser = load_command_class(get_commands()[name], name).create_parser("", name)
        if (actions := actions_of(parser)) and (words := rest.split()):
            _, parser = actions.get(words[0], ("", None))
        options = re.findall(r" (--[a-z-]+)", re.sub(r'"[^"]*"', "", rest))
        return parser and set(options) <= set(parser._option_string_actions)

    named = mentions(r"(?:\bagentconsole |\bbin/(?=up\b))([a-z][\w-]*)([^\n#|]*)")
    assert [(page, words) for page, words in named if not exists(*words)] == []


def test_every_setting_that_is_named_is_declared():
    known = {each.name for each in declared()}
    named = mentions(r"\b(AGENTCONSOLE_(?!TEST_)\w+?)(?:_FILE)?\b")
    assert [(page, name) for page, name in named if name not in known] == []


def test_every_test_and_benchmark_that_is_named_exists():
    assert [each for each in mentions(r"\btests/[\w/.]+") if not (ROOT / each[1]).exists()] == []
    for page, (name, rest) in mentions(r"-m bench\.(\w+)([^\n#]*)"):
        code = "".join(file.read_text() for file in (ROOT / "bench" / name).glob("*.py"))
        assert code, (page, name)
        assert [each for each in re.findall(r"--[\w-]+", rest) if f'"{each}"' not in code] == []
