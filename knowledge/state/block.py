"""The `<agent-state>` block. Its layout and its markers are a format."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from knowledge.state.results import Result, SqlError, View, Views
from knowledge.state.values import as_text

NO_ROWS = "(no rows)"
MORE_ROWS = "… +1 or more rows — db_query"
MORE_VIEWS = "… +1 or more views not shown — db_query"
MAX_ERROR_LENGTH = 300

_BREAK = re.compile(r"\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# At the end of a text too, since the next line could finish the tag.
_TAG = re.compile(r"<(?=[^\W\d]|[!?]|\s*(?:/|agent-|\Z))", re.IGNORECASE)
_PIPE = re.compile(r"(?<!\\)(\\*)\|")
_LAYOUT = ("#", "|", "!", "…", "(no ", "(not shown")


@dataclass(frozen=True)
class Budget:
    views: int = 10
    rows: int = 20
    chars: int = 4000

    @property
    def is_off(self) -> bool:
        return 0 in (self.views, self.rows, self.chars)

    def under(self, tier: Any) -> "Budget":
        """With each number that a more specific tier sets."""
        own = {key: getattr(tier, key, None) for key in vars(self)}
        return Budget(**vars(self) | {key: n for key, n in own.items() if n is not None})


@dataclass(frozen=True)
class Block:
    text: str
    cut: tuple[str, ...] = ()  # the views that the character budget cut or stubbed
    more_views: bool = False
    broken: tuple[str, ...] = ()


def render(namespace: str, views: Views, chars: int, as_of: datetime) -> Block:
    instant = as_of.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    opening = f'<agent-state namespace="{namespace}" as_of="{instant}">'
    if not views.shown:
        return Block(
            f"{opening}(no {namespace}_* views — create one with db_execute)</agent-state>"
        )
    sections, cut, room = [], [], chars
    for view in views.shown:
        counted, marker, is_cut = _section(view, room, chars)
        sections.append(counted + marker)
        if counted:
            room -= len(counted) + len("\n\n")
        if is_cut:
            cut.append(_line(view.name))
    body = "\n\n".join([*sections, MORE_VIEWS] if views.more else sections)
    broken = tuple(_line(view.name) for view in views.shown if isinstance(view.result, SqlError))
    return Block(f"{opening}\n{body}\n</agent-state>", tuple(cut), views.more, broken)


def _section(view: View, room: int, chars: int) -> tuple[str, str, bool]:
    """What counts against the budget, the sentence that does not, and whether it was cut."""
    heading = f"## {_line(view.name)}\n"
    stub = "", f"{heading}(not shown — over the {chars}-char state budget; db_query it)", True
    text, result = heading + _comment(view.comment), view.result
    if isinstance(result, SqlError):
        text = f"{heading}! {result.sqlstate} {_line(str(result))[:MAX_ERROR_LENGTH]}"
    elif result.rows:
        return _table(text, result, room, chars) or stub
    elif result.more:  # its first row was too large even to read
        return stub
    else:
        text += NO_ROWS
    return (text, "", False) if len(text) <= room else stub


def _table(above: str, result: Result, room: int, chars: int) -> tuple[str, str, bool] | None:
    lines = [above + _row(result.columns), _row("---" for _ in result.columns)]
    room -= len("\n".join(lines))
    for shown, row in enumerate(map(_row, result.rows)):
        room -= len(row) + 1
        if room < 0:
            marker = f"… {shown} rows shown at the {chars}-char state budget, more exist — db_query"
            return ("\n".join(lines), f"\n{marker}", True) if shown else None
        lines.append(row)
    return "\n".join(lines), f"\n{MORE_ROWS}" if result.more else "", False


def _row(cells: Iterable[Any]) -> str:
    # Backslashes before a pipe are doubled, or they would undo its escape.
    escaped = (_PIPE.sub(lambda m: m[1] * 2 + r"\|", _line(as_text(cell))) for cell in cells)
    return f"| {' | '.join(escaped)} |"


def _comment(comment: str | None) -> str:
    if not (line := _line(comment or "").strip()):
        return ""
    return f"\\{line}\n\n" if line.startswith(_LAYOUT) else f"{line}\n\n"


def _line(text: str) -> str:
    return _TAG.sub("&lt;", _BREAK.sub(r"\\n", text))
