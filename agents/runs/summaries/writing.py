"""The job that rolls a conversation's summary forward, a batch of messages at a time."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any
from uuid import UUID

from django.utils import timezone

from agents.models import Agent
from agents.runs.models import Conversation, Message, Run
from agents.runs.serving import ServedAgent, serve_chosen
from agents.runs.summaries import wording
from agents.runs.summaries.queueing import JOB
from agents.runs.upkeep import ask_about
from agents.spec import AgentSpec
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, NotFound
from core.jobs import RunningJob, job_kind
from providers.calls import Note
from providers.pricing import BYTES_PER_TOKEN, context_tokens, estimate_tokens

ASSUMED_WINDOW_TOKENS = 32_000
LARGEST_BATCH_TOKENS = 50_000
SMALLEST_BATCH_TOKENS = 200
BATCH_MESSAGES = 500
LONGEST_SUMMARY_BYTES = 16_000

INPUT_CUT = Note(
    "summary_input_cut", "Some text was too long for the summarizer, which read only its two ends."
)
OUTPUT_CUT = Note("summary_cut", "The summary was too long, so its middle was left out.")


@dataclass(frozen=True, slots=True)
class Summarizer:
    agent: ServedAgent
    prompt: str

    def room_beside(self, summary: str) -> int:
        """Tokens for messages. Half of the window is for the reply, and for a low estimate."""
        window = context_tokens(self.agent.endpoint) or ASSUMED_WINDOW_TOKENS
        room = window // 2 - estimate_tokens([self.prompt, summary])
        return max(SMALLEST_BATCH_TOKENS, min(LARGEST_BATCH_TOKENS, room))


@job_kind(JOB)
def summarize(job: RunningJob, run: str, after: int, before: int) -> None:
    """Takes in the messages between two ids. It does nothing if the summary has moved since."""
    asking = Run.objects.defer("context_json").filter(id=UUID(run)).first()
    if asking is None:
        return
    conversation = asking.conversation
    if conversation.summary_through != after or conversation.summary_failed_before >= before:
        return
    notes: list[Note] = []
    try:
        summarizer = _summarizer_for(job.spender, asking)
        while _take_in_batch(job, conversation, summarizer, before, notes):
            pass
    except AppError as error:
        message = f"The summary could not be brought up to date. {error.message}"
        failure = asdict(Note("summary_failed", message))
        _store(job, conversation, summary_failed_before=before, summary_notes=[failure])


def _summarizer_for(caller: Caller, run: Run) -> Summarizer:
    """Its runs stay on the account of the agent that answered, whose editors may read them."""
    if run.agent is None:
        raise NotFound(f"The agent {run.agent_name} has been deleted.")
    policy = AgentSpec.model_validate(
        run.agent.revisions.get(number=run.revision).spec
    ).context_policy
    if policy.summarizer_id is None:
        return Summarizer(serve_chosen(caller, run.agent, run.revision), wording.PROMPT)
    chosen = Agent.objects.filter(id=policy.summarizer_id).first()
    if chosen is None:
        raise NotFound(f"The summarizer {policy.summarizer} has been deleted.")
    served = serve_chosen(caller, chosen, chosen.published or chosen.revisions.all()[0].number)
    on_account = replace(served, id=run.agent.id, name=run.agent_name, revision=run.revision)
    return Summarizer(on_account, served.spec.prompt.body)


def _take_in_batch(
    job: RunningJob,
    conversation: Conversation,
    summarizer: Summarizer,
    before: int,
    notes: list[Note],
) -> bool:
    """False once there is nothing left to do."""
    waiting = conversation.messages.filter(id__gt=conversation.summary_through, id__lt=before)
    messages = list(waiting.defer("replay")[:BATCH_MESSAGES])
    if not messages:
        return False
    quoted, is_cut = batch_of(messages, summarizer.room_beside(conversation.summary))
    earlier = [wording.as_record(conversation.summary)] if conversation.summary else []
    ending, remarks = ask_about(
        job,
        conversation,
        summarizer.agent,
        system=summarizer.prompt,
        material=[*earlier, "".join(quoted)],
        question=wording.QUESTION,
    )
    if ending.status != "succeeded":
        raise Conflict(ending.error.message if ending.error else "It was cancelled.")
    if not (written := ending.text.strip()):
        raise Conflict("The summarizer answered with no text.")
    summary = wording.with_middle_cut(written, LONGEST_SUMMARY_BYTES)
    if is_cut or any(remark.code == "context_shortened" for remark in remarks):
        notes.append(INPUT_CUT)
    if summary != written:
        notes.append(OUTPUT_CUT)
    return _store(
        job,
        conversation,
        summary=summary,
        summary_through=messages[len(quoted) - 1].id,
        summary_notes=[asdict(note) for note in dict.fromkeys(notes)],
        summary_failed_before=0,
        summarized_at=timezone.now(),
    )


def batch_of(messages: Sequence[Message], room_tokens: int) -> tuple[list[str], bool]:
    """As many of the first messages as fit, but at least one; and whether any had to be cut."""
    quoted: list[str] = []
    left, is_cut = room_tokens, False
    for message in messages:
        text = wording.with_middle_cut(message.text, room_tokens * BYTES_PER_TOKEN * 3 // 4)
        quote = wording.as_quoted(message.role, text)
        left -= estimate_tokens([quote])
        if quoted and left < 0:
            break
        quoted.append(quote)
        is_cut |= text != message.text
    return quoted, is_cut


def _store(job: RunningJob, conversation: Conversation, **columns: Any) -> bool:
    """Only onto the summary that was read, so that a late one never replaces a newer one."""
    as_read = Conversation.objects.filter(
        id=conversation.id, summary_through=conversation.summary_through
    )
    with job.committing():
        is_stored = bool(as_read.update(**columns))
    for name, value in columns.items():
        setattr(conversation, name, value)
    return is_stored
