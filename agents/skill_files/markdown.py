"""One SKILL.md: YAML front matter between two lines of dashes, and then the skill's text."""

import json
import re
from dataclasses import dataclass
from io import StringIO
from pathlib import PurePosixPath
from typing import Any

import webencodings
from ruamel.yaml import YAML

from agents.models import Skill
from agents.services.skills import with_plain_line_ends
from core.errors import Invalid
from core.parsing import parse_yaml
from core.text import storable

FILE_NAME = "SKILL.md"

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*(?:\n\n?|\Z)", re.MULTILINE)
# People write these bare, with colons, hashes or only digits, which YAML would refuse or misread.
_BARE_VALUE = re.compile(
    r"^(name:(?= +[\w.-]+ *$)|description:) +([^\s\"'|>].*)\n(?!\n*[ \t]+\S)", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class SkillFile:
    name: str
    description: str
    content: str
    front_matter: dict[str, Any]

    @classmethod
    def of(cls, skill: Skill) -> "SkillFile":
        return cls(skill.name, skill.description, skill.content, skill.front_matter)

    def as_bytes(self) -> bytes:
        keys = {"name": self.name, "description": self.description, **self.front_matter}
        yaml, head = YAML(pure=True), StringIO()
        yaml.width = 1 << 20
        yaml.dump(keys, head)
        return f"---\n{head.getvalue()}---\n\n{self.content}\n".encode()


def parse_skill(path: PurePosixPath, data: bytes) -> SkillFile:
    """Without a `name`, a skill is called after its folder, or its file."""
    try:  # a file this short is too easily misread by a guess at its encoding
        text, _ = webencodings.decode(data, "utf-8", errors="strict")
    except UnicodeDecodeError:
        raise Invalid("The file's encoding is not UTF-8. Save it as UTF-8.") from None
    keys, content = _split(storable(with_plain_line_ends(text)))
    usual = path.parent.name if is_skill_file(path) else path.stem
    name = "-".join((_take(keys, "name") or usual).split())
    if not name:
        raise Invalid("The front matter must give the skill a name.", field="name")
    return SkillFile(name, _take(keys, "description"), content.removesuffix("\n"), keys)


def is_skill_file(path: PurePosixPath) -> bool:
    return path.name.lower() == FILE_NAME.lower()


def _split(text: str) -> tuple[dict[str, Any], str]:
    if not (opening := _OPENING.match(text)):
        return {}, text
    if not (closing := _CLOSING.search(text, opening.end())):
        raise Invalid("The front matter has no closing line of three dashes.")
    head = _BARE_VALUE.sub(_quoted, text[opening.end() : closing.start()])
    try:  # after as many lines as the file has there, so that an error names the right one
        keys = parse_yaml(("\n" * opening[0].count("\n") + head).encode()) or {}
    except Invalid as error:
        raise Invalid(error.message.replace("The body", "The front matter")) from error
    if not isinstance(keys, dict):
        raise Invalid("The front matter must be keys and values, such as `name: tone`.")
    return keys, text[closing.end() :]


def _quoted(line: re.Match[str]) -> str:
    return f"{line[1]} {json.dumps(line[2].strip(), ensure_ascii=False)}\n"


def _take(keys: dict[str, Any], wanted: str) -> str:
    spellings = [key for key in keys if key.lower() == wanted]
    if len(spellings) > 1:
        raise Invalid("The front matter has this key twice.", field=wanted)
    value = keys.pop(spellings[0]) if spellings else None
    if isinstance(value, list | dict):
        raise Invalid("This must be text.", field=wanted)
    return "" if value is None else str(value).strip()
