"""What a server was last seen to offer, and how that differs from what an admin accepted."""

import difflib
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal

from django.db import transaction
from django.db.models import Func, JSONField, Value
from django.utils import timezone

from providers.messages import Json
from providers.tools.models import Discovery, Listing, Review, Server
from providers.tools.tool import Tool


@dataclass(frozen=True, slots=True)
class ListedTool:
    name: str
    description: str
    input_schema: Json
    read_only: bool  # by the server's own word
    digest: str
    target: str = field(default="", kw_only=True)

    @property
    def digest_without_target(self) -> str:
        """What is stored of an operation that was accepted before targets were reviewed."""
        said = (self.name, self.description, self.input_schema, self.read_only)
        return _digest(json.dumps(said, sort_keys=True))

    def was_accepted_as(self, digest: str | None) -> bool:
        return digest == self.digest or digest == self.digest_without_target


@dataclass(frozen=True, slots=True)
class Change:
    name: str
    change: Literal["new", "changed", "removed"]
    before: ListedTool | None
    after: ListedTool | None

    @property
    def diff(self) -> list[str]:
        """Every line of the tool, after a space, a plus or a minus."""
        before, after = _lines(self.before), _lines(self.after)
        lines = difflib.unified_diff(before, after, n=len(before) + len(after), lineterm="")
        return list(lines)[3:]  # past the headers


def as_listed(tool: Tool) -> ListedTool:
    said = (tool.name, tool.description, tool.input_schema, tool.read_only)
    digested = (*said, tool.target) if tool.target else said
    return ListedTool(*said, _digest(json.dumps(digested, sort_keys=True)), target=tool.target)


def digest_of(tools: Sequence[ListedTool]) -> str:
    return _digest("".join(tool.digest for tool in tools))


def record_tools(server_id: int, tools: Sequence[ListedTool]) -> None:
    now, stored = timezone.now(), [asdict(tool) for tool in tools]
    _record(server_id, tools=stored, digest=digest_of(tools), listed_at=now, problem="")
    if any(tool.target for tool in tools):
        _pin_targets(server_id, tools)


@transaction.atomic
def _pin_targets(server_id: int, tools: Sequence[ListedTool]) -> None:
    """An operation that was accepted without its target is held to the first that is seen."""
    review = Review.objects.select_for_update().filter(server=server_id).first()
    bare = {each.name: each.digest for each in tools_in(review) if not each.target}
    seen = {t.name: t for t in tools if t.name in bare and t.was_accepted_as(bare[t.name])}
    if review and seen:
        pinned = [seen.get(each.name, each) for each in tools_in(review)]
        review.tools, review.digests = list(map(asdict, pinned)), {t.name: t.digest for t in pinned}
        review.save()


def record_problem(server_id: int, cause: str) -> None:
    _record(server_id, problem=cause)


def listing_of(server: Server) -> Listing | None:
    return Listing.objects.filter(server=server).first()


def tools_in(row: Listing | Review | None) -> list[ListedTool]:
    return [ListedTool(**stored) for stored in row.tools] if row else []


def changes_in(listing: Listing | None, server: Server) -> list[Change]:
    if server.discovery != Discovery.PINNED or not (listing and listing.listed_at):
        return []
    before = {tool.name: tool for tool in tools_in(Review.objects.filter(server=server).first())}
    changes = []
    for tool in tools_in(listing):
        old = before.pop(tool.name, None)
        if old is None or old.digest != tool.digest:
            changes.append(Change(tool.name, "changed" if old else "new", old, tool))
    return [*changes, *(Change(name, "removed", old, None) for name, old in before.items())]


def usable_names(server_ids: Sequence[int]) -> dict[int, set[str]]:
    """The tools that a run would get from each server that has been listed. It loads no schema."""
    rows = Listing.objects.filter(server__in=server_ids).exclude(listed_at=None)
    columns = ("server__enabled", "server__discovery", "server__review__digests")
    return {
        server_id: {
            name
            for name, digest in zip(names, digests, strict=True)
            if enabled and (discovery == Discovery.LIVE or (reviewed or {}).get(name) == digest)
        }
        for server_id, names, digests, enabled, discovery, reviewed in rows.values_list(
            "server", _each("name"), _each("digest"), *columns
        )
    }


def _each(key: str) -> Func:
    path = Value(f"$[*].{key}")
    return Func("tools", path, function="jsonb_path_query_array", output_field=JSONField())


def _record(server_id: int, **values: object) -> None:
    values["checked_at"] = timezone.now()
    Listing.objects.bulk_create(
        [Listing(server_id=server_id, **values)],
        update_conflicts=True,
        unique_fields=["server"],
        update_fields=list(values),
    )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _lines(tool: ListedTool | None) -> list[str]:
    if tool is None:
        return []
    schema = json.dumps(tool.input_schema, indent=2, sort_keys=True, ensure_ascii=False)
    lines = [*tool.description.split("\n"), f"read_only: {json.dumps(tool.read_only)}"]
    target = [tool.target] if tool.target else []
    return [_visible(line) for line in (*target, *lines, *schema.split("\n"))]


def _visible(line: str) -> str:
    """A model reads characters that a page does not draw, so a reviewer is shown their codes."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)
