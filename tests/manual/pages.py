"""The manual's pages, as a Markdown parser reads them."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
GENERATED = sorted(DOCS.glob("reference/generated/*.md"))
WRITTEN = [ROOT / "README.md", *sorted(set(DOCS.rglob("*.md")) - set(GENERATED))]


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    place: str


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    fences = (token for token in tokens(page) if token.type == "fence")
    return [Block(each.info, each.content, f"{name_of(page)}:{each.map[0] + 1}") for each in fences]


def block(page, phrase):
    """The text of the one example in docs/`page` that has this phrase."""
    [found] = [each.text for each in blocks(DOCS / page) if phrase in each.text]
    return found


def inline(page):
    return [child for token in tokens(page) for child in token.children or ()]


def links(page):
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in inline(page))
    return [target for target in targets if target]


def code_spans(page):
    return [each.content for each in inline(page) if each.type == "code_inline"]


@cache
def anchors(page):
    """As GitHub makes them."""
    lines = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
    headings = re.findall(r"(?m)^#+ (.*)", lines)
    slugs = Counter(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings)
    return {slug + f"-{n}" * bool(n) for slug, count in slugs.items() for n in range(count)}
