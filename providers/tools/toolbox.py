"""The tools of one run, under the names that its model sees."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace

from providers.calls import Note
from providers.messages import ToolSchema
from providers.tools.binding import ServerBinding
from providers.tools.mounts import mount
from providers.tools.offers import offer_of, within_limit
from providers.tools.tool import Tool

MAX_NAME_CHARS = 64  # the strictest provider's limit


@dataclass(frozen=True, slots=True)
class Toolbox:
    tools: dict[str, Tool]
    notes: list[Note]

    @property
    def schemas(self) -> tuple[ToolSchema, ...]:
        return tuple(
            ToolSchema(name, tool.description, tool.input_schema)
            for name, tool in self.tools.items()
        )


@asynccontextmanager
async def open_toolbox(
    bindings: Sequence[ServerBinding], builtins: Sequence[Tool] = (), limit: int | None = None
) -> AsyncIterator[Toolbox]:
    """Lists every server afresh, all at once. Any task may call the tools until the block ends."""
    wanted = [binding for binding in bindings if binding.allowed != ()]
    mounts = {each: mount(each) for each in wanted if each.enabled}
    try:
        tools, notes = list(builtins), []
        offers = [offer_of(each, mounts.get(each)) for each in wanted]
        listed = await asyncio.gather(*offers) if offers else []
        for binding, (offered, shortfalls) in zip(wanted, listed, strict=True):
            tools += [
                replace(tool, needs_approval=True) if tool.name in binding.approve else tool
                for tool in offered
            ]
            notes += shortfalls
        tools, left_out = within_limit(tools, limit)
        yield Toolbox(by_model_name(tools), notes + left_out)
    finally:
        await asyncio.gather(*[each.close() for each in mounts.values()])


async def list_server_tools(binding: ServerBinding) -> list[Tool]:
    """All that a server offers, enabled or not, to read and not to run; or ServerUnavailable."""
    mounted = mount(binding)
    try:
        return await mounted.tools()
    finally:
        await mounted.close()


def by_model_name(tools: Sequence[Tool]) -> dict[str, Tool]:
    """Keeps the order. A name that is legal as it stands never gives way to a mended one."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    for index, tool in sorted(enumerate(tools), key=lambda pair: _needs_mending(pair[1])):
        name = _legal(_full_name(tool))
        while len(name) > MAX_NAME_CHARS or name in taken:
            name = _shortened(tool, salt=name)
        names[index] = name
        taken.add(name)
    return {names[index]: tool for index, tool in enumerate(tools)}


def _full_name(tool: Tool) -> str:
    return f"{tool.server}__{tool.name}" if tool.server else tool.name


def _needs_mending(tool: Tool) -> bool:
    return _legal(_full_name(tool)) != _full_name(tool)


def _legal(name: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if name[:1].isalpha() else f"t{name}"


def _shortened(tool: Tool, salt: str) -> str:
    """The start of the server's name, a digest, and as much of the tool's own name as fits."""
    digest = hashlib.sha256(ascii((tool.server, tool.name, salt)).encode()).hexdigest()[:6]
    ending = _legal(f"h{digest}__{tool.name}")[1 : MAX_NAME_CHARS - 1]
    return f"{_legal(tool.server)[: MAX_NAME_CHARS - len(ending) - 1]}_{ending}"
