"""One trial: the agent answers a case's turns, the judge is asked, and the outcome is scored."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.utils import timezone
from pydantic import ValidationError

from agents.runs.delegation import tree
from agents.runs.events import Failure
from agents.runs.live import LiveRun
from agents.runs.models import Citation, Role, Run
from agents.runs.opening import Said, TurnRequest
from agents.runs.serving import ServedAgent
from core.database import database_visit
from core.errors import AppError, Invalid
from evals.models import CaseResult, Trial
from evals.running.sitting import Sitting
from evals.scoring import judge
from evals.scoring.outcome import Outcome
from evals.scoring.scorers import score
from evals.shapes import CaseShape, Line, Verdict
from providers.calls import Usage

CANCELLED = Failure("cancelled", "Its run was cancelled.")


@dataclass(frozen=True, slots=True)
class Examiner:
    sitting: Sitting
    agent: str  # with its revision
    judge: ServedAgent | AppError | None

    async def try_case(self, result: CaseResult, repeat: int) -> Trial:
        """Not yet stored. Raises Void, or an AppError if the agent cannot be asked at all."""
        case, trial = _shape_of(result), Trial(result_id=result.id, repeat=repeat)
        runs, lines, failure = await self._converse(case, trial)
        outcome = Outcome(trial.text, failure=failure.message if failure else "")
        if case.expected.sources is not None or any(run.progress.calls for run in runs):
            outcome = await _with_route(outcome, [run.id for run in runs])
        if self.judge and failure:
            outcome = replace(outcome, judged=Verdict(score=0))
        elif self.judge:
            material = judge.material(lines, case.expected, trial.text)
            outcome = replace(outcome, judged=await self._ask_judge(self.judge, material, trial))
        verdicts = await asyncio.to_thread(score, case.expected, outcome)  # a check may be slow
        trial.verdicts = {name: verdict.model_dump() for name, verdict in verdicts.items()}
        trial.error = {"code": failure.code, "message": failure.message} if failure else None
        trial.cost_usd = sum((run.budget.spent for run in runs), Usage()).cost_usd
        trial.finished_at = timezone.now()
        return trial

    async def _converse(
        self, case: CaseShape, trial: Trial
    ) -> tuple[list[LiveRun], list[Line], Failure | None]:
        """The runs, and the lines up to the last question."""
        begins = max((n + 1 for n, line in enumerate(case.lines) if line.role != "user"), default=0)
        lines, runs = case.lines[:begins], list[LiveRun]()
        request = TurnRequest(self.agent, "", earlier=[Said(Role(e.role), e.text) for e in lines])
        failure, seconds = None, 0.0
        for question in (line for line in case.lines[begins:] if line.text.strip()):
            run = await self.sitting.take_turn(replace(request, text=question.text))
            seconds += run.budget.elapsed_seconds
            runs.append(run)
            trial.run_id, trial.text, trial.seconds = run.id, run.progress.answer, seconds
            lines += [question, Line(role="assistant", text=trial.text)]
            if failure := _failure_of(run):
                break
            request = TurnRequest(self.agent, "", conversation_id=run.conversation_id)
        return runs, lines[:-1], failure

    async def _ask_judge(
        self, agent: ServedAgent | AppError, material: str, trial: Trial
    ) -> Verdict:
        if isinstance(agent, AppError):
            return judge.no_verdict(agent.message)
        request = TurnRequest(
            None, material, chosen=agent, instructions=judge.INSTRUCTIONS, use_tools=False
        )
        run = await self.sitting.take_turn(request, is_judge=True)
        trial.judge_run_id, trial.judge_cost_usd = run.id, run.budget.spent.cost_usd
        if failure := _failure_of(run):
            return judge.no_verdict(failure.message)
        return judge.verdict_in(run.progress.answer)


def _shape_of(result: CaseResult) -> CaseShape:
    """Plain SQL can store a case that no door would have taken."""
    try:
        return result.shape
    except ValidationError as error:
        raise Invalid(
            f"Case {result.case_id} cannot be read: {error.errors()[0]['msg']}."
        ) from None


def _failure_of(run: LiveRun) -> Failure | None:
    ending = run.ended.result()
    return None if ending.status == "succeeded" else ending.error or CANCELLED


@database_visit
def _with_route(outcome: Outcome, run_ids: Sequence[UUID]) -> Outcome:
    tops = Run.objects.filter(id__in=run_ids).defer("context_json").order_by("started_at")
    trees = [tree.tree_of(top) for top in tops]
    calls = [call for each in trees for call in tree.calls_in(each)]
    tools = [(call.server, call.tool) for call in calls if call.tool and not call.agent]
    tools += [("", name) for call in calls if call.reached for name in call.reached.tools]
    document = "chunk__version__document"
    cited = Citation.objects.filter(run__in=run_ids)
    sources = set(cited.values_list(f"{document}__scope", f"{document}__source"))
    sources |= {("", source.title) for call in calls for source in call.sources or ()}
    agents = [name for each in trees for name in tree.called_agents(each)]
    return replace(outcome, tools=tools, agents=agents, sources=sources)
