"""One turn through each door. A piece gets its answer only if the door reports it finished."""

import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from bench.chaos.ledger import Piece
from bench.chaos.workloads.client import Client, Refused

Door = Callable[[Client, Piece, str, str], Awaitable[None]]


async def openai(client: Client, piece: Piece, agent: str, text: str) -> None:
    said = ""
    async with aclosing(_events(client, piece, "/v1/chat/completions", agent, text)) as events:
        async for event in events:
            if "error" in event:
                raise Refused(event["error"]["code"])
            (choice,) = event["choices"]
            said += choice["delta"].get("content", "")
            if choice["finish_reason"]:
                piece.answer = said
                return
    raise Refused("the stream ended early")


async def ag_ui(client: Client, piece: Piece, agent: str, text: str) -> None:
    said = ""
    async with aclosing(_events(client, piece, "/chat", agent, text)) as events:
        async for event in events:
            match event:
                case {"type": "TEXT_MESSAGE_CONTENT", "delta": delta}:
                    said += delta
                case {"type": "RUN_FINISHED", "outcome": {"type": "success"}}:
                    piece.answer = said
                    return
                case {"type": "RUN_FINISHED", "outcome": {"type": "interrupt"}}:
                    return
                case {"type": "RUN_ERROR", "code": code}:
                    raise Refused(code)
    raise Refused("the stream ended early")


async def socket(client: Client, piece: Piece, agent: str, text: str) -> None:
    said = ""
    action = {"id": 1, "action": "send", "agent": agent, "text": text}
    async with await client.open_socket() as connection:
        await connection.send_json({**action, "conversation": piece.conversation or None})
        async for message in connection:
            match message.json() if isinstance(message.data, str) else None:
                case {"type": "reply", "run": run, "conversation": conversation}:
                    piece.id, piece.conversation = run, conversation
                case {"type": "text", "text": delta}:
                    said += delta
                case {"type": "ended", "status": "succeeded"}:
                    piece.answer = said
                    return
                case {"type": "reply" | "ended", "error": error}:
                    raise Refused(error and error["code"])
    raise Refused("the socket closed early")


def completion(agent: str, text: str) -> dict[str, Any]:
    return {"model": agent, "messages": [{"role": "user", "content": text}], "stream": True}


async def _events(
    client: Client, piece: Piece, path: str, agent: str, text: str
) -> AsyncGenerator[Any, None]:
    headers = {"X-Conversation-Id": piece.conversation} if piece.conversation else {}
    response = await client.request("POST", path, json=completion(agent, text), headers=headers)
    async with response:
        piece.id = response.headers["X-Run-Id"]
        piece.conversation = response.headers["X-Conversation-Id"]
        async for line in response.content:
            if line.startswith(b"data: {") and line.endswith(b"\n"):
                yield json.loads(line.removeprefix(b"data: "))


DOORS: list[Door] = [openai, ag_ui, socket]
