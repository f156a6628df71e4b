"""Replays one run, and says how that came out."""

from dataclasses import dataclass, replace
from uuid import UUID

from django.db import transaction

from agents.runs import store
from agents.runs.host import this_host
from agents.runs.live import LiveRun
from agents.runs.models import CONTEXT_JSON, Conversation, Message, Role
from agents.runs.opening import Turn, new_run
from agents.runs.serving import ServedAgent
from agents.runs.skills.choosing import TurnSkills, choose_skills
from agents.runs.staging import Staging
from agents.spec import AgentSpec
from core.accounts.caller import Caller
from core.database import database_visit
from evals.models import ReplayOutcome, ReplayResult
from evals.replays.context import question_in, restaged, untried_changes
from evals.replays.offering import Listings, toolbox_for
from evals.replays.originals import Original, Skipped, open_original
from evals.replays.record import Record
from evals.running.sitting import Sitting
from providers.tools.tool import Mode, Rehearsal
from providers.tools.toolbox import Toolbox


@dataclass(frozen=True, slots=True)
class Player:
    sitting: Sitting
    agent: ServedAgent
    listings: Listings

    async def play(self, result: ReplayResult) -> ReplayResult:
        """Filled in, but not yet stored. Raises Void if the sitting halts first."""
        try:
            original, turn, record = await database_visit(self._open)(result.original_id)
        except Skipped as why:
            result.outcome, result.why_skipped = ReplayOutcome.SKIPPED, why.as_json()
            return result
        run = LiveRun(turn)
        this_host().adopt(run)
        ending = (await self.sitting.see_through(run)).ended.result()
        result.run_id, result.diverged_at = run.id, record.diverged_at
        if record.diverged_at:
            result.outcome, result.left_out = ReplayOutcome.DIVERGED, record.left_out
        elif ending.status != "succeeded":
            result.outcome = ReplayOutcome.FAILED
        else:
            is_same = ending.text == original.run.text
            result.outcome = ReplayOutcome.SAME if is_same else ReplayOutcome.CHANGED
            result.left_out = record.left_out
        result.cost_before_usd, result.cost_after_usd = original.own_cost_usd, ending.usage.cost_usd
        return result

    @transaction.atomic
    def _open(self, original_id: UUID | None) -> tuple[Original, Turn, Record]:
        caller, agent = self.sitting.caller, self.agent
        original = open_original(caller, original_id)
        conversation = Conversation.objects.create(
            owner_id=caller.user_id,
            agent_id=agent.id,
            title="Replay",
            is_unattended=True,
            document_id=original.run.conversation.document_id,
            copy_of=original.run.conversation,
        )
        run = new_run(caller, agent, conversation.id, Mode.REPLAY)
        question, use_tools = question_in(original.context), not _was_denied_tools(original)
        skills = _skills_of(caller, agent.spec, original, use_tools)
        record = Record(original.steps, skills.on_request, _renamed(original.spec, agent.spec))
        turn = Turn(
            run.id,
            conversation.id,
            caller,
            agent,
            earlier=(),
            asked=Message(conversation=conversation, run=run, role=Role.USER, text=question),
            instructions="",
            notes=[*skills.notes, *untried_changes(original.spec, agent.spec)],
            use_tools=use_tools,
            has_attachments=False,
            skills=skills,
            place=run.place,
            mode=Mode.REPLAY,
            rehearsal=Rehearsal(pacer=self.sitting, recorded=record.answer),
        )
        box = Toolbox({}, [])
        if use_tools:
            box = toolbox_for(turn, original.spec, original.context.tools, self.listings)
        context = restaged(original.context, original.spec, turn, box.schemas)
        run.context_json = CONTEXT_JSON.dump_json(context).decode()
        run.save(force_insert=True)
        turn.asked.save()
        if context.passages:
            store.save_context(store.Progress(run.id, conversation.id), context)
        staging = Staging(context, box, record.admit)
        return original, replace(turn, staging=staging, notes=[*turn.notes, *box.notes]), record


def _skills_of(caller: Caller, spec: AgentSpec, original: Original, use_tools: bool) -> TurnSkills:
    """Those that the original's caller would get, as far as this one may see them too."""
    if not spec.skills:
        return TurnSkills()
    question = question_in(original.context)
    theirs = choose_skills(original.run.user.caller, spec, question, use_tools)
    kept = tuple(skill for skill in spec.skills if skill.name in theirs.ids)
    ours = choose_skills(caller, spec.model_copy(update={"skills": kept}), question, use_tools)
    return replace(ours, notes=(*theirs.notes, *ours.notes))


def _was_denied_tools(original: Original) -> bool:
    """Whether its caller asked for none: it had some to offer, and no note says why it did not."""
    spec = original.spec
    if spec.state:  # its tools are offered whatever else fails
        return not original.context.tools
    has_some = (
        any(bound.tools != () for bound in spec.tools)
        or spec.sub_agents
        or spec.catalog
        or any(skill.load == "on_request" for skill in spec.skills)
        or (spec.scopes and spec.retrieval.mode in ("tool", "both"))
    )
    return bool(has_some) and not (original.context.tools or original.run.notes)


def _renamed(then: AgentSpec, now: AgentSpec) -> dict[str, str]:
    names = {bound.server_id: bound.server for bound in now.tools}
    return {bound.server: names.get(bound.server_id, bound.server) for bound in then.tools}
