"""Drives the loop for one turn: stores what it does, and tells whoever listens."""

import asyncio
import contextvars
import logging
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace

from django.db import OperationalError, transaction

from agents.runs import store
from agents.runs.actions.firing import queue_action
from agents.runs.events import CallsSent, Failure, LoopEvent, PassagesShown, RunEnded
from agents.runs.feed import Feed
from agents.runs.loop import Loop
from agents.runs.opening import Turn
from agents.runs.preparing import Preparation
from agents.runs.steps import CallStatus, ModelStep, ToolStep
from core.database import database_visit
from core.errors import AppError
from providers.budget import RunBudget
from providers.calls import Note, TextDelta
from providers.errors import ProviderError
from providers.tools.tool import CallContext
from providers.tools.toolbox import open_toolbox

logger = logging.getLogger(__name__)

save_context = database_visit(store.save_context)
save_progress = database_visit(store.save_progress)

SAVE_PAUSES_SECONDS = (0.5, 1, 2, 4, 8)  # long enough for PostgreSQL to restart
BUG = Failure("internal_error", "The run failed on the server. Its log has the details.")


@database_visit
def save_ending(turn: Turn, progress: store.Progress, ending: RunEnded) -> None:
    if not (ending.has_action and turn.action):
        return store.save_ending(progress, ending)
    with transaction.atomic():
        store.save_ending(progress, ending)
        queue_action(turn.caller, turn.run_id, turn.action)


class LiveRun:
    """A run as a task of this process. It holds no thread or connection while it waits."""

    def __init__(self, turn: Turn) -> None:
        self.id, self.conversation_id = turn.run_id, turn.conversation_id
        self.agent_name = turn.agent.name
        self.feed = Feed()
        self.is_stopping = False
        self._turn = turn
        self._progress = store.Progress(turn.run_id, turn.conversation_id)
        limits = turn.agent.spec.limits
        self._budget = RunBudget(limits.steps, limits.tokens, limits.cost_usd)
        # Two tasks, so that stopping the work can never interrupt the storing of its end.
        # Neither inherits the context of a request, which they may outlive.
        self._work = asyncio.create_task(self._drive(), context=contextvars.Context())
        self.ended = asyncio.create_task(self._conclude(), context=contextvars.Context())

    def stop(self) -> None:
        self.is_stopping = self.is_stopping or self._work.cancel()

    def interrupt(self) -> None:
        """Ends it for this process's sake, and not at anyone's wish."""
        self._work.cancel()

    async def _drive(self) -> None:
        turn, spec = self._turn, self._turn.agent.spec
        for note in turn.notes:
            await self._record(note)
        preparation = Preparation(turn, self._budget)
        async with asyncio.timeout(spec.limits.seconds), AsyncExitStack() as stack:
            await preparation.gather_attachments()
            tools = open_toolbox(
                turn.agent.servers, preparation.builtins, turn.agent.endpoint.max_tools
            )
            box = await stack.enter_async_context(tools)
            context = await preparation.context(box.schemas)
            for note in (*box.notes, *preparation.notes):
                await self._record(note)
            if context.tools or context.passages or turn.has_attachments:
                await save_context(self.id, context)
            if context.passages:
                self.feed.add(PassagesShown())
            calling = CallContext(turn.caller, (turn.agent.name,), self._budget, turn.mode)
            loop = Loop(
                context, turn.agent.endpoint, spec.settings, box.tools, calling, spec.output_schema
            )
            async with aclosing(loop.run()) as events:
                async for event in events:
                    await self._record(event)

    async def _record(self, event: LoopEvent) -> None:
        progress = self._progress
        match event:
            case TextDelta(text):
                if not progress.unfinished_text and progress.text:
                    event = TextDelta(store.PARAGRAPH + text)
                progress.unfinished_text.append(text)
            case Note():
                if event in progress.notes:
                    return
                progress.notes.append(event)
            case ModelStep():
                progress.add(event)  # stored with its calls, or with the run's end
                if event.problems:
                    await save_progress(progress, self._budget.spent)
            case CallsSent(steps):
                for step in steps:
                    progress.add(step)
                await save_progress(progress, self._budget.spent)
            case ToolStep():
                progress.add(event)
                await save_progress(progress, self._budget.spent)
        self.feed.add(event)

    async def _conclude(self) -> RunEnded:
        await asyncio.wait([self._work])
        ending = self._ending()
        try:
            await self._save(ending)
        except store.RunIsOver:
            ending = RunEnded("interrupted", ending.text, ending.usage, store.INTERRUPTED)
        except Exception:
            logger.exception("The end of run %s could not be stored", self.id)
            ending = RunEnded("failed", ending.text, ending.usage, BUG)
        self.feed.add(ending)
        return ending

    def _ending(self) -> RunEnded:
        progress = self._progress
        ending = RunEnded("succeeded", progress.text, self._budget.spent)
        if self._work.cancelled():
            if self.is_stopping:
                return replace(ending, status="cancelled")
            return replace(ending, status="interrupted", error=store.INTERRUPTED)
        if error := self._work.exception():
            return replace(ending, status="failed", error=self._failure(error))
        if any(step.status == CallStatus.WAITING for step in progress.calls):
            return replace(ending, status="waiting")
        output = progress.output
        return replace(
            ending, output=output, has_action=bool(output is not None and self._turn.action)
        )

    def _failure(self, error: BaseException) -> Failure:
        match error:
            case AppError():
                # Asking again would also repeat whatever the tools have done.
                passing = isinstance(error, ProviderError) and error.retryable
                retryable = passing and not self._progress.calls
                return Failure(error.code, error.message, error.status, retryable)
            case TimeoutError():
                seconds = self._turn.agent.spec.limits.seconds
                message = f"The run reached its limit of {seconds} seconds (limits.seconds)."
                return Failure("time_limit", message, 504)
            case store.RunIsOver():
                return store.INTERRUPTED
        logger.error("Run %s failed", self.id, exc_info=error)
        return BUG

    async def _save(self, ending: RunEnded) -> None:
        for pause in SAVE_PAUSES_SECONDS:
            try:
                return await save_ending(self._turn, self._progress, ending)
            except OperationalError:
                await asyncio.sleep(pause)
        await save_ending(self._turn, self._progress, ending)
