"""A real run, opened for a replay as far as the person who asked for that may read it."""

from dataclasses import dataclass, replace
from decimal import Decimal
from uuid import UUID

from agents.models import Revision
from agents.runs.attachments.images import with_images
from agents.runs.models import Citation, Run, RunStatus
from agents.runs.retrieval.reading import Reading, reach_in
from agents.runs.services import note_reading
from agents.runs.steps import Context, ModelStep, Step, ToolStep
from agents.spec import AgentSpec
from core.accounts.caller import Caller
from core.errors import AppError
from knowledge.models import reach_of
from knowledge.reach import Reach
from knowledge.scopes import is_private
from providers.calls import Usage
from providers.messages import Image
from providers.tools.tool import Mode

REASONS = {
    "run_unavailable": "The run was deleted, or may no longer be read.",
    "not_a_real_run": "The run was made by an eval or a replay.",
    "not_top_level": "The run is a sub-agent's. Replay the run that asked it.",
    "no_answer": "The run did not succeed, so it has no answer to compare.",
    "private_attachment": "The run was shown an attachment, which only its caller may read.",
    "private_memories": "The run was shown memories, which only its caller may read.",
    "folder_closed": "The run was shown passages from a folder that is closed to whoever started"
    " the replay, or to the agent's owner.",
    "context_deleted": "The run's context was deleted after its retention period.",
    "images_not_kept": "A tool gave the run images, which are not kept.",
}


class Skipped(AppError):
    def __init__(self, code: str) -> None:
        super().__init__(REASONS[code], code=code)


@dataclass(frozen=True, slots=True)
class Original:
    run: Run
    spec: AgentSpec
    context: Context  # with its passages and images loaded
    steps: list[Step]

    @property
    def own_cost_usd(self) -> Decimal | None:
        """Without its sub-agents and searches, which a replay does not repeat."""
        return sum((s.usage for s in self.steps if isinstance(s, ModelStep)), Usage()).cost_usd


def open_original(caller: Caller, run_id: UUID | None) -> Original:
    """Raises Skipped, with the reason."""
    runs = Run.objects.visible_to(caller).select_related("conversation", "agent__owner", "user")
    run = runs.filter(id__in=[run_id]).first()
    if run is None or run.agent is None:
        raise Skipped("run_unavailable")
    _require_whole(run)
    reach = reach_in(caller, run.conversation_id)
    reach = replace(reach, closed=reach_of(caller, run.agent.owner.caller).closed)
    _require_readable(caller, run, reach)
    note_reading(caller, run)
    reading = Reading(caller, run, reach)
    context = reading.first_context
    context = replace(context, messages=with_images(context.messages))
    revision = Revision.objects.get(agent=run.agent, number=run.revision)
    return Original(run, AgentSpec.model_validate(revision.spec), context, reading.steps)


def _require_whole(run: Run) -> None:
    if run.mode != Mode.LIVE:
        raise Skipped("not_a_real_run")
    if run.parent_id:
        raise Skipped("not_top_level")
    if run.status != RunStatus.SUCCEEDED:
        raise Skipped("no_answer")
    if not run.has_context:
        raise Skipped("context_deleted")
    if any(isinstance(step, ToolStep) and step.images for step in run.steps):
        raise Skipped("images_not_kept")


def _require_readable(caller: Caller, run: Run, reach: Reach) -> None:
    """Its citations include its sub-agents', whose answers may quote them."""
    parts = (part for message in run.context.messages for part in message.parts)
    if run.user_id != caller.user_id and any(isinstance(part, Image) for part in parts):
        raise Skipped("private_attachment")
    if run.user_id != caller.user_id and run.context.memories:
        raise Skipped("private_memories")
    cited = Citation.objects.filter(run=run).values_list("chunk__version__document__scope")
    if closed := [scope for (scope,) in cited.distinct() if scope not in reach]:
        raise Skipped("private_attachment" if any(map(is_private, closed)) else "folder_closed")
