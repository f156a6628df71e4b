"""A skill as the model is shown it. The tags also find it again in a stored run."""

import re
from collections.abc import Collection

from agents.spec import WITHHELD_SKILL

_OUR_TAGS = re.compile(r"<(?=/?skill\b)", re.IGNORECASE)


def tagged(name: str, text: str) -> str:
    return f'<skill name="{name}">\n{_OUR_TAGS.sub("&lt;", text.strip())}\n</skill>'


def is_tagged(text: str) -> bool:
    return text.startswith('<skill name="')


def withhold(names: Collection[str], text: str) -> str:
    """`text` without what the named skills say. A tool's result may have been cut within one."""
    if not names:
        return text
    opening = f'<skill name="({"|".join(map(re.escape, names))})">'
    whole = re.compile(rf"{opening}.*?(?:</skill>|\Z)", re.DOTALL)
    return whole.sub(lambda found: tagged(found[1], WITHHELD_SKILL), text)
