"""The socket behind every chat. Actions are taken one at a time, in the order sent."""

import asyncio
import json
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from io import BytesIO
from typing import Any
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.db import DatabaseError

from agents.chat.browser import actions
from agents.chat.browser.approvals import decide_by_id
from agents.chat.browser.frames import Frame, cites, frames_of
from agents.chat.browser.tabs import Tab, new_channel
from agents.chat.browser.transcript import read_citations, read_transcript
from agents.chat.browser.waiting import approvals_while_waiting
from agents.chat.whereabouts import under_profile
from agents.runs.events import RunEnded
from agents.runs.host import Stopping, this_host
from agents.runs.models import RunStatus
from agents.runs.opening import TurnRequest
from agents.runs.turns import cancel_run, start_turn, watch_run
from core.accounts.authentication import caller_with_session
from core.accounts.caller import Caller
from core.api.errors import as_app_error
from core.cancelling import cancel_for_good
from core.database import database_visit
from core.errors import Conflict, TooLarge, Unauthenticated
from core.parsing import parse_as, parse_json

MAX_ACTION_BYTES = 512 * 1024
SIGNED_OUT = 4401  # a close code: a page cannot read the status of a refused handshake

_caller_with_session = database_visit(caller_with_session)
_decide = database_visit(decide_by_id)
_read_citations = database_visit(read_citations)
_read_transcript = database_visit(read_transcript)


class ChatConsumer(AsyncWebsocketConsumer):
    # Channels would close the socket whenever its layer failed, so Tab listens instead.
    channel_layer_alias = ""

    def __init__(self) -> None:
        super().__init__()
        self._watching: set[asyncio.Task[None]] = set()
        self._chores: set[asyncio.Task[None]] = set()
        self._nudge = asyncio.Event()  # this page has just acted on a run that may be waiting

    async def __call__(self, *connection: Any) -> None:
        try:
            await super().__call__(*connection)
        finally:
            await _cancel(self._watching | self._chores)

    async def connect(self) -> None:
        handshake = ASGIRequest({**self.scope, "method": "GET"}, BytesIO())
        self._session_key = None
        if not _comes_from_our_page(handshake):
            return await self.close()
        self._session_key = handshake.COOKIES.get(settings.SESSION_COOKIE_NAME)
        caller = await _caller_with_session(self._session_key)
        await self.accept()
        if caller is None:
            return await self.close(SIGNED_OUT)
        channel = await new_channel()
        self._tab = Tab(caller.user_id, channel, self._tell_of_change, self._check_session)
        _spawn(self._chores, self._tab.stay_in_group())
        _spawn(self._chores, self._tab.listen())
        await self._tell({"type": "ready", "max_bytes": MAX_ACTION_BYTES})

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        action_id = None
        try:
            source = bytes_data or (text_data or "").encode()
            if len(source) > MAX_ACTION_BYTES:
                raise TooLarge(f"A message may be at most {MAX_ACTION_BYTES >> 10} KiB.")
            body = parse_json(source)
            action_id = parse_as(actions.Numbered, body).id
            caller = await _caller_with_session(self._session_key)
            if caller is None:
                raise Unauthenticated("You are signed out.")
            await self._take(caller, parse_as(actions.AnyAction, body).root)
        except Unauthenticated:
            await self.close(SIGNED_OUT)
        except Exception as exception:
            error = as_app_error(exception).as_json()
            await self._tell({"type": "reply", "id": action_id, "error": error})

    async def _take(self, caller: Caller, action: actions.Action) -> None:
        match action:
            case actions.Open():
                await self._open(caller, action)
            case actions.Earlier():
                page = await _read_transcript(caller, action.conversation, action.before)
                await self._reply(action, entries=page.entries, earlier=page.earlier)
            case actions.Send():
                request = TurnRequest(action.agent, action.text, action.conversation)
                await self._start(caller, action, request)
            case actions.Retry():
                request = TurnRequest(action.agent, "", action.conversation, retry=True)
                await self._start(caller, action, request)
            case actions.Edit(agent=agent, text=text, conversation=original, message=message):
                await self._start(caller, action, TurnRequest(agent, text, original, edit=message))
            case actions.Stop():
                with suppress(Conflict):  # it ended first
                    await cancel_run(caller, action.run)
                self._nudge.set()
                await self._reply(action)
            case actions.Decide():
                try:
                    await _decide(caller, action.approval, action.approve, action.reason)
                finally:
                    self._nudge.set()
                await self._reply(action)

    async def _open(self, caller: Caller, action: actions.Open) -> None:
        await _cancel(self._watching)
        if action.conversation is None:
            return await self._reply(action, entries=[])
        page = await _read_transcript(caller, action.conversation)
        about = {"agent": page.agent, "title": page.title, "has_attachments": page.has_attachments}
        await self._reply(action, **about, entries=page.entries, earlier=page.earlier)
        if run := page.unfinished:
            follow = self._wait if run.status == RunStatus.WAITING else self._watch
            _spawn(self._watching, follow(caller, run.conversation_id, run.id, run.leg))

    async def _start(self, caller: Caller, action: actions.Turn, request: TurnRequest) -> None:
        if this_host().is_stopping:
            raise Stopping  # the page sends it again, over a new socket
        run = await start_turn(under_profile(caller, action.locale, action.timezone), request)
        asked = {"conversation": run.conversation_id, "message": run.turn.asked.id}
        await self._reply(action, **asked, run=run.id, agent=run.agent_name)
        _spawn(self._watching, self._watch(caller, run.conversation_id, run.id, 0))
        _spawn(self._chores, self._tab.announce(run.conversation_id))

    async def _watch(self, caller: Caller, conversation_id: UUID, run_id: UUID, leg: int) -> None:
        has_cited = leg > 0
        try:
            async with aclosing(watch_run(conversation_id, run_id, leg)) as events:
                async for event in events:
                    frames, has_cited = frames_of(event), has_cited or cites(event)
                    if has_cited and isinstance(event, RunEnded):
                        frames[:0] = await _read_citations(caller, conversation_id, run_id)
                    for frame in frames:
                        await self._tell({**frame, "run": run_id})
        except DatabaseError:
            return await self.close()  # the page connects again, rather than wait for ever
        if isinstance(event, RunEnded) and event.status == RunStatus.WAITING:
            await self._wait(caller, conversation_id, run_id, leg)

    async def _wait(self, caller: Caller, conversation_id: UUID, run_id: UUID, leg: int) -> None:
        try:
            async for frame in approvals_while_waiting(caller, run_id, leg, self._nudge):
                await self._tell({**frame, "run": run_id})
        except DatabaseError:
            return await self.close()
        await self._tell_of_change(str(conversation_id))  # so the page opens it again

    async def _check_session(self) -> None:
        with suppress(DatabaseError):  # each action checks it too
            if await _caller_with_session(self._session_key) is None:
                await _cancel(self._watching)
                await self.close(SIGNED_OUT)

    async def _tell_of_change(self, conversation_id: str | None) -> None:
        await self._tell({"type": "changed", "conversation": conversation_id})

    async def _reply(self, action: actions.Numbered, **answer: Any) -> None:
        await self._tell({"type": "reply", "id": action.id, **answer})

    async def _tell(self, frame: Frame) -> None:
        await self.send(json.dumps(frame, default=str))


def _comes_from_our_page(handshake: ASGIRequest) -> bool:
    """Any site may open a socket with a person's cookies. Another port is another site."""
    origin = handshake.headers.get("Origin", "")
    try:
        host = handshake.get_host()
    except DisallowedHost:
        return False
    return origin in (f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS)


def _spawn(tasks: set[asyncio.Task[None]], work: Coroutine[Any, Any, None]) -> None:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    for task in tasks:
        cancel_for_good(task)
    await asyncio.gather(*tasks, return_exceptions=True)
