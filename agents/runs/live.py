"""Drives the loop for one turn: stores what it does, and tells whoever listens."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import AsyncExitStack, aclosing
from dataclasses import replace

from agents.runs import store
from agents.runs.approvals.asking import approval_for
from agents.runs.checkpoint import budget_for, checkpoint_of
from agents.runs.delegation.children import Children
from agents.runs.delegation.offering import within_depth
from agents.runs.ending import store_ending
from agents.runs.events import CallsSent, Failure, LoopEvent, PassagesShown, RunEnded
from agents.runs.falling_back import Answerer
from agents.runs.feed import Feed
from agents.runs.loop import Loop
from agents.runs.measuring import report_ending
from agents.runs.models import Approval
from agents.runs.opening import Turn
from agents.runs.paying import account_for
from agents.runs.preparing import Preparation
from agents.runs.serving import next_usable
from agents.runs.spans import begin_span, end_span
from agents.runs.steps import CallStatus, Context, ModelStep, ToolStep
from agents.runs.tool_calls import ToolCalls
from core.database import database_visit
from core.errors import AppError
from core.monitoring.ids import with_ids
from core.outages import is_outage, patiently
from core.tracing.spans import context_of
from providers.budget import RunBudget
from providers.calls import Endpoint, Note, TextDelta
from providers.errors import ProviderError
from providers.tools.tool import CallContext, Mode
from providers.tools.toolbox import Toolbox, open_toolbox

logger = logging.getLogger(__name__)

save_context = patiently(database_visit(store.save_context))
save_progress = patiently(database_visit(store.save_progress))

BUG = Failure(
    "internal_error", "The run failed on the server. Its log has the details. Tell an admin."
)
OUTAGE = replace(store.INTERRUPTED, message="The database went away before the run had finished.")


class LiveRun:
    """A run as a task of this process. It holds no thread or connection while it waits."""

    def __init__(self, turn: Turn, parent_budget: RunBudget | None = None) -> None:
        self.id, self.conversation_id = turn.run_id, turn.conversation_id
        self.agent_name = turn.agent.name
        self.leg = turn.resumed.leg if turn.resumed else 0
        self.turn = turn
        self.feed = Feed()
        self.is_stopping = self.is_interrupted = False
        self.progress = store.Progress(turn.run_id, turn.conversation_id, above=turn.above)
        if turn.resumed:
            self.progress.answered_by = turn.agent.endpoint
            self.progress.notes += turn.resumed.notes
            self.progress.steps |= {step.number: step for step in turn.resumed.steps}
        above = parent_budget.account if parent_budget else None
        self._account = account_for(turn.caller, turn.agent, turn.mode, turn.run_id, above)
        self._account.is_carried, self.progress.settlements = True, self._account.unsaved
        self.budget = budget_for(turn, self._account, parent_budget)
        self._children = Children(self)
        self._span = begin_span(turn)
        self._began = time.monotonic()
        # Two tasks, so that stopping the work can never interrupt the storing of its end.
        # Neither inherits the context of a request, which they may outlive.
        context = with_ids(context_of(self._span), run_id=str(self.id))
        self._work = asyncio.create_task(self._drive(), context=context.copy())
        self.ended = asyncio.create_task(self._conclude(), context=context)

    def stop(self) -> None:
        self.is_stopping = self.is_stopping or self._work.cancel()

    def interrupt(self) -> None:
        """Ends it for this process's sake, and not at anyone's wish."""
        self.is_interrupted = True
        self._work.cancel()

    def begin_child(self, turn: Turn) -> "LiveRun":
        return LiveRun(turn, self.budget)

    def note(self, *notes: Note) -> None:
        for note in notes:
            if note not in self.progress.notes:
                self.progress.notes.append(note)
                self.feed.add(note)

    async def _drive(self) -> None:
        turn, budget = self.turn, self.budget
        self.note(*turn.notes)
        budget.deadline = asyncio.timeout(budget.seconds_left)
        async with budget.deadline, AsyncExitStack() as stack:
            staging = turn.staging
            context, box = (staging.context, staging.box) if staging else await self._gather(stack)
            stored = list(self.progress.steps.values())
            async with aclosing(self._loop(context, box).run(stored)) as events:
                async for event in events:
                    await self._record(event)

    async def _gather(self, stack: AsyncExitStack) -> tuple[Context, Toolbox]:
        turn = self.turn
        preparation = Preparation(turn, self.budget, self._children.ask)
        await preparation.gather_attachments()
        self.note(*await preparation.open_catalog())
        limit = turn.agent.endpoint.max_tools
        tools = open_toolbox(turn.agent.servers, preparation.builtins, limit)
        box = within_depth(await stack.enter_async_context(tools), self.budget.depth)
        self.note(*box.notes)
        return turn.resumed.context if turn.resumed else await self._open(preparation, box), box

    async def _open(self, preparation: Preparation, box: Toolbox) -> Context:
        context = await preparation.context(box.schemas)
        self.note(*preparation.notes)
        gathered = context.tools or context.passages or context.memories or context.state
        if gathered or self.turn.has_attachments:
            await save_context(self.progress, context)
        if context.passages:
            self.feed.add(PassagesShown())
        return context

    def _loop(self, context: Context, box: Toolbox) -> Loop:
        turn, agent = self.turn, self.turn.agent
        offered = {
            each.name: box.tools[each.name] for each in context.tools if each.name in box.tools
        }
        path = (*turn.inherited.path, agent.name)
        calling = CallContext(
            turn.caller, path, self.budget, turn.mode, note=self.note, rehearsal=turn.rehearsal
        )
        calls = ToolCalls(offered, calling, report=self.feed.add)
        if turn.resumed:
            calls.approved, calls.refusals = turn.resumed.approved, turn.resumed.refusals
        settings, contract = agent.spec.settings, agent.spec.output_schema
        return Loop(context, self._answerer(), settings, calls, self.budget, contract)

    def _answerer(self) -> Answerer:
        agent = self.turn.agent
        # What another model says would be scored as this one's.
        if not agent.spec.fallbacks or self.turn.mode in (Mode.EVAL, Mode.REPLAY):
            return Answerer(agent.endpoint)
        untried = (each for each in agent.spec.fallbacks if each != agent.spec.model)

        async def next_fallback() -> Endpoint | None:
            if endpoint := await database_visit(next_usable)(untried):
                self.progress.answered_by = endpoint
            return endpoint

        return Answerer(agent.endpoint, next_fallback)

    async def _record(self, event: LoopEvent) -> None:
        progress = self.progress
        match event:
            case TextDelta() if not progress.unfinished_text:
                return await self._begin_text(event.text)
            case TextDelta():
                progress.unfinished_text.append(event.text)
            case Note():
                return self.note(event)
            case ModelStep():
                progress.add(event)  # stored with its calls, or with the run's end
                if event.problems:
                    await self._save()
            case CallsSent(steps):
                if self.turn.staging:
                    self.turn.staging.admit(steps)
                for step in steps:
                    progress.add(step)
                await self._save()
            case ToolStep():
                progress.add(event)
                await self._save()
        self.feed.add(event)

    async def _begin_text(self, text: str) -> None:
        self.feed.add(TextDelta(store.PARAGRAPH + text if self.progress.text else text))
        self.progress.unfinished_text.append(text)
        await asyncio.sleep(0.001)  # so that it is sent before any words that came with it are read

    async def _save(self) -> None:
        with self._account.saved_within():
            await save_progress(self.progress, self.budget.spent)

    async def _conclude(self) -> RunEnded:
        await asyncio.wait([self._work])
        ending = self._ending()
        try:
            with self._account.saved_within():
                ending = await self._store(ending)
        except store.RunIsOver:
            ending = RunEnded("interrupted", ending.text, ending.usage, store.INTERRUPTED)
        except Exception as error:
            logger.exception("The end of run %s could not be stored", self.id)
            ending = RunEnded("failed", ending.text, ending.usage, BUG)
            if is_outage(error):  # as it will be stored, once its lease lapses
                ending = replace(ending, status="interrupted", error=OUTAGE)
        else:
            seconds = time.monotonic() - self._began
            report_ending(self.id, self.agent_name, self.turn.mode.value, ending, seconds)
        self._account.is_carried = False
        await self._account.flush()  # what its end did not store is paid for all the same
        if self._span:
            end_span(self._span, self.turn.asked.text, ending, self.progress.notes)
        self.feed.add(ending)
        return ending

    async def _store(self, ending: RunEnded) -> RunEnded:
        approvals = []
        if ending.status == "waiting":
            self.progress.checkpoint = checkpoint_of(self.turn, self.budget)
            approvals = [] if self.turn.above else list(self._approvals())
        unanswered = [call.number for call in self.progress.calls if not call.has_result]
        requests, ending = await store_ending(self.turn, self.progress, ending, approvals)
        for call in self.progress.calls:
            if call.number in unanswered and call.has_result:  # the ending has failed it
                self.feed.add(call)
        for request in requests:
            self.feed.add(request)
        return ending

    def _approvals(self) -> Iterator[Approval]:
        """What this run waits for, in its own calls and in its children's."""
        for call in self.progress.calls:
            if call.status == CallStatus.WAITING:
                child = self._children.by_step.get(call.number)
                for approval in child._approvals() if child else [approval_for(self.turn, call)]:
                    approval.run_id, approval.root_step = self.id, call.number
                    yield approval

    def _ending(self) -> RunEnded:
        progress = self.progress
        ending = RunEnded("succeeded", progress.text, self.budget.spent)
        if self._work.cancelled():
            if self.is_stopping:
                return replace(ending, status="cancelled")
            return replace(ending, status="interrupted", error=store.INTERRUPTED)
        if error := self._work.exception():
            if is_outage(error):
                return replace(ending, status="interrupted", error=OUTAGE)
            return replace(ending, status="failed", error=self._failure(error))
        if any(step.status == CallStatus.WAITING for step in progress.calls):
            return replace(ending, status="waiting")
        output = progress.output
        return replace(
            ending, output=output, has_action=bool(output is not None and self.turn.action)
        )

    def _failure(self, error: BaseException) -> Failure:
        match error:
            case AppError():
                # Asking again would also repeat whatever the tools have done.
                passing = isinstance(error, ProviderError) and error.retryable
                retryable = passing and not self.progress.calls
                return Failure(error.code, error.message, error.status, retryable)
            case TimeoutError():
                seconds = round(self.budget.seconds or 0)
                message = (
                    f"The run reached its limit of {seconds} seconds (limits.seconds)."
                    " Ask for less at once, or have an editor raise the agent's time limit."
                )
                return Failure("time_limit", message, 504)
            case store.RunIsOver():
                return store.INTERRUPTED
        logger.error("Run %s failed", self.id, exc_info=error)
        return BUG
