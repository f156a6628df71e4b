"""One stretch of work on an eval run or a replay: what its runs share, going side by side."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace

from agents.runs.events import ChildEvent, RunEnded, RunEvent
from agents.runs.live import LiveRun
from agents.runs.opening import TurnRequest
from agents.runs.tool_outages import TOOL_OUTAGE
from agents.runs.turns import start_turn
from core.accounts.caller import Caller
from core.errors import AppError
from evals.running.rates import Rate
from evals.running.spending import Spending
from providers.budget import RunBudget
from providers.calls import Endpoint, Usage
from providers.errors import ProviderError
from providers.models import Provider
from providers.pacing import Pacer
from providers.tools.tool import Mode, Rehearsal

HALTED = "eval_halted"  # the code of a run that was not let go on
NOT_THE_AGENTS_FAULT = ("provider_auth", "insufficient_quota", "unknown_price")


class Void(Exception):
    """The trial says nothing about the agent, and is left for a later sitting."""


class Interrupted(AppError):
    code = "interrupted"
    retryable = True


class Sitting(Pacer):
    """It lives on the event loop. Once `halt` is set, no further model call is made."""

    def __init__(self, caller: Caller, spending: Spending, live_tools: Iterable[str] = ()) -> None:
        """Made in the job's thread, since it reads the providers' limits."""
        self.caller = caller
        self.halt: AppError | None = None
        self.spending = spending
        self._rehearsal = Rehearsal(frozenset(live_tools), self)
        providers = Provider.objects.filter(archived_at=None)
        per_minute = providers.values_list("name", "eval_requests_per_minute")
        self._rates = {name: Rate(name, limit) for name, limit in per_minute}
        self._going: set[LiveRun] = set()
        self._is_stopped = False

    async def take_turn(self, request: TurnRequest, *, is_judge: bool = False) -> LiveRun:
        """A run that has ended, by its own doing. Raises Void, or the refusal to open it."""
        request = replace(request, unattended=True, mode=Mode.EVAL, rehearsal=self._rehearsal)
        return await self.see_through(await start_turn(self.caller, request), is_judge=is_judge)

    async def see_through(self, run: LiveRun, *, is_judge: bool = False) -> LiveRun:
        """For a run that has begun with this as its pacer."""
        self._going.add(run)
        if self._is_stopped:
            run.stop()
        with self.spending.counting(run.budget):
            await run.ended
        self._going.remove(run)
        if self._is_stopped:
            raise Void
        endings = list(filter(None, map(_ending_in, run.feed.events)))
        if any(ended.status == "interrupted" for ended in endings):
            raise self.halted(Interrupted("A run was interrupted before it had finished."))
        if outage := next((note for note in run.progress.notes if note.code == TOOL_OUTAGE), None):
            raise self.halted(Interrupted(outage.message))
        for ended in endings:
            code = ended.error and ended.error.code
            if ended.error and (code == HALTED or (code in NOT_THE_AGENTS_FAULT and not is_judge)):
                raise self.halted(AppError(ended.error.message, code=code))
        return run

    def halted(self, why: AppError) -> Void:
        self.halt = self.halt or why
        return Void()

    def stop(self) -> None:
        """Halts, and does not wait for the calls that are under way."""
        self.halted(AppError("The eval run was stopped.", code="cancelled"))
        self._is_stopped = True
        for run in self._going:
            run.stop()

    @asynccontextmanager
    async def admitted(
        self, endpoint: Endpoint, at_most: Usage, budget: RunBudget
    ) -> AsyncIterator[None]:
        rate = self._rate_of(endpoint)
        with budget.clock_stopped():
            self._require_going()
            try:
                held = await self.spending.hold(endpoint, at_most)
            except AppError as error:
                raise self._refusal(error) from None
        try:
            if not rate.is_clear:
                with budget.clock_stopped():
                    await rate.wait_for_turn()
            self._require_going()
            yield
            rate.note_answer()
        finally:
            self.spending.release(held)

    def tries_again(self, endpoint: Endpoint, error: ProviderError) -> bool:
        if error.is_rate_limit:
            try:
                self._rate_of(endpoint).note_refusal(error)
            except AppError as lasting:
                raise self._refusal(lasting) from None
        return error.is_rate_limit

    def _rate_of(self, endpoint: Endpoint) -> Rate:
        provider = endpoint.connection.provider
        return self._rates.get(provider) or self._rates.setdefault(provider, Rate(provider))

    def _require_going(self) -> None:
        if self.halt:
            raise self._refusal(self.halt)

    def _refusal(self, why: AppError) -> AppError:
        self.halted(why)
        return AppError(why.message, code=HALTED)


def _ending_in(event: RunEvent) -> RunEnded | None:
    """A parent answers on after its child has failed, so the children's ends matter too."""
    while isinstance(event, ChildEvent):
        event = event.event
    return event if isinstance(event, RunEnded) else None
