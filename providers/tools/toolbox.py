"""The tools of one run, under the names that its model sees."""

import asyncio
import hashlib
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from providers.calls import Note
from providers.messages import ToolSchema
from providers.tools.binding import ServerBinding
from providers.tools.mounts import ServerUnavailable, mount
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
    bindings: Sequence[ServerBinding], builtins: Sequence[Tool] = ()
) -> AsyncIterator[Toolbox]:
    """Lists every server afresh, all at once. Any task may call the tools until the block ends."""
    wanted = [binding for binding in bindings if binding.allowed != ()]
    mounts = {each: mount(each) for each in wanted if each.enabled}
    try:
        tools, notes = list(builtins), []
        for binding in wanted:
            try:
                if not binding.enabled:
                    raise ServerUnavailable(binding.name, "It is disabled.")
                offered = await mounts[binding].tools()
            except ServerUnavailable as error:
                notes.append(Note(error.code, error.message))
            else:
                allowed = binding.allowed
                tools += [tool for tool in offered if allowed is None or tool.name in allowed]
                notes += _missing(binding, offered)
        yield Toolbox(by_model_name(tools), notes)
    finally:
        await asyncio.gather(*[each.close() for each in mounts.values()])


async def list_server_tools(binding: ServerBinding) -> list[Tool]:
    """All that a server offers, enabled or not, to read and not to run; or ServerUnavailable."""
    mounted = mount(binding)
    try:
        return await mounted.tools()
    finally:
        await mounted.close()


def _missing(binding: ServerBinding, offered: list[Tool]) -> list[Note]:
    names = {tool.name for tool in offered}
    return [
        Note("tool_missing", f"The server “{binding.name}” does not offer the tool “{name}”.")
        for name in binding.allowed or ()
        if name not in names
    ]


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
