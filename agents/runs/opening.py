"""The one database visit that opens a turn. Every refusal happens here, before any stream."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID, uuid4

from django.db import connection, transaction
from django.utils import timezone
from django.utils.text import Truncator

from agents.runs.attachments import services as attachments
from agents.runs.attachments.uploads import Upload
from agents.runs.catalog.holding import Holding
from agents.runs.checkpoint import Resumed
from agents.runs.context import assemble
from agents.runs.conversations.editing import copy_before
from agents.runs.leases import LEASE_END, interrupt_abandoned
from agents.runs.models import (
    CONTEXT_JSON,
    TITLE_LENGTH,
    UNFINISHED,
    UNTITLED,
    Conversation,
    Message,
    Role,
    Run,
)
from agents.runs.paying import account_for
from agents.runs.serving import ServedAgent, serve
from agents.runs.skills.choosing import TurnSkills, choose_skills
from agents.runs.staging import Staging
from agents.runs.steps import Context
from agents.runs.summaries.past import Past, brought_past, stored_past
from agents.spec import ActionSpec
from agents.spending.throttling import count_turn
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid, NotFound
from core.statements import insert_together
from core.tracing.propagation import place_here
from core.tracing.spans import Place
from providers.budget import Inherited
from providers.calls import Note
from providers.messages import Image, ToolSchema
from providers.tools.tool import Mode, Rehearsal


@dataclass(frozen=True, slots=True)
class Said:
    role: Role
    text: str
    uploads: Sequence[Upload] = ()


@dataclass(frozen=True, slots=True)
class TurnRequest:
    agent: str | None  # None is the conversation's agent, else the default one
    text: str
    conversation_id: UUID | None = None
    new_conversation_id: UUID | None = None  # for the one that it begins, if it begins one
    earlier: Sequence[Said] = ()  # the history of a conversation that is new here
    instructions: str = ""  # from the caller's program, for this turn alone
    use_tools: bool = True
    retry: bool = False  # answer the conversation's last message again, instead of `text`
    edit: int | None = None  # the message that `text` stands in for, in a copy of the conversation
    uploads: Sequence[Upload] = ()  # besides those attached since the last message
    unattended: bool = False  # a job asks, so a conversation that it begins is in nobody's list
    is_from_outside: bool = False  # so rate limits hold, though it is unattended
    document_id: UUID | None = None  # whose text this is, in a conversation that is new
    notes: Sequence[Note] = ()  # the door's own
    mode: Mode = Mode.LIVE
    rehearsal: Rehearsal = field(default_factory=Rehearsal)
    inherited: Inherited | None = None  # from an agent of another deployment
    chosen: ServedAgent | None = None  # in place of `agent`: one checked when it was chosen


@dataclass(frozen=True, slots=True)
class Turn:
    run_id: UUID
    conversation_id: UUID
    caller: Caller
    agent: ServedAgent
    earlier: Sequence[Message]
    asked: Message
    instructions: str
    notes: Sequence[Note]
    use_tools: bool
    has_attachments: bool
    images: Mapping[int, Sequence[Image]] = field(default_factory=dict)  # by message
    skills: TurnSkills = field(default_factory=TurnSkills)
    started_at: datetime = field(default_factory=timezone.now)
    mode: Mode = Mode.LIVE
    inherited: Inherited = field(default_factory=Inherited)
    above: tuple[UUID, ...] = ()  # a child's ancestors, from the root down
    resumed: Resumed | None = None
    place: Place | None = None  # of its span, if it is traced
    rehearsal: Rehearsal = field(default_factory=Rehearsal)
    staging: Staging | None = None
    past: Past = field(default_factory=Past)  # where `earlier` came from, and the summary
    holding: Holding = field(default_factory=Holding)

    @property
    def action(self) -> ActionSpec | None:
        """What fires if the run gives an output."""
        return self.agent.spec.chained_action if self.use_tools and self.mode is Mode.LIVE else None

    def context(self, tools: tuple[ToolSchema, ...] = ()) -> Context:
        return assemble(self, tools)


def open_turn(caller: Caller, request: TurnRequest) -> Turn:
    caller.require_more_than_reading()
    named = request.conversation_id
    writes_once = not (named or request.earlier or request.uploads)
    with nullcontext() if writes_once and not connection.in_atomic_block else transaction.atomic():
        continued = _claim(caller, named, request.unattended) if named else None
        if request.edit is not None:
            if continued is None:
                raise Invalid("Name the conversation that has the message.", field="conversation")
            continued = copy_before(caller, continued, request.edit)
        if not (request.text.strip() or request.retry or request.uploads or _has_unsent(continued)):
            raise Invalid("The message is empty.")
        usual = (
            continued.agent.name if continued and continued.agent and not request.agent else None
        )
        reference = request.agent or usual
        agent = request.chosen or serve(caller, reference, with_tools=request.use_tools)
        inherited = request.inherited or Inherited()
        if cycle := refusal_of_cycle(inherited.path, agent.name):
            raise cycle
        if agent.is_rate_limited and (request.is_from_outside or not request.unattended):
            count_turn(account_for(caller, agent, request.mode, run_id=None).payer)
        policy = agent.spec.context_policy
        if continued:
            conversation = continued
            text = _take_back_last_turn(conversation) if request.retry else request.text
            past, new = stored_past(conversation, policy), []
            conversation.agent_id, conversation.updated_at = agent.id, timezone.now()
            if conversation.title == UNTITLED:
                conversation.title = _title_from(text)
            conversation.save(update_fields=["agent", "title", "updated_at"])
        elif request.retry:
            raise Invalid("There is no message to answer again.")
        else:
            text = request.text
            conversation = _new_conversation(caller, agent, request)
            new = [
                Message(conversation=conversation, role=said.role, text=said.text)
                for said in request.earlier
            ]
            past = brought_past(new, policy)

        run = new_run(caller, agent, conversation.id, request.mode)
        notes = [*past.notes, *agent.notes, *agent.shelf.notes]
        skills = choose_skills(caller, agent.spec, text, request.use_tools)
        notes += [*skills.notes, *request.notes]
        asked = Message(conversation=conversation, run=run, role=Role.USER, text=text)
        brought = zip(new, request.earlier, strict=False)
        uploads = [(upload, message) for message, said in brought for upload in said.uploads]
        uploads += [(upload, asked) for upload in request.uploads]
        turn = Turn(
            run.id,
            conversation.id,
            caller,
            agent,
            past.shown,
            asked,
            request.instructions,
            notes,
            request.use_tools,
            conversation.has_attachments or bool(uploads),
            skills=skills,
            place=run.place,
            mode=request.mode,
            rehearsal=request.rehearsal,
            inherited=inherited,
            past=past,
        )
        run.context_json = CONTEXT_JSON.dump_json(turn.context()).decode()
        Message.objects.bulk_create(new)
        insert_together(asked, run, *([] if continued else [conversation]))
        if conversation.has_attachments:
            conversation.attachments.filter(message=None).update(message=asked)
        if uploads:
            attachments.store(caller, conversation, uploads)
    return turn


def _has_unsent(conversation: Conversation | None) -> bool:
    return conversation is not None and conversation.attachments.filter(message=None).exists()


def _claim(caller: Caller, conversation_id: UUID, unattended: bool) -> Conversation:
    owned = Conversation.objects.owned_by(caller).select_for_update(no_key=True)
    conversation = owned.filter(id=conversation_id).first()
    if conversation is None or (conversation.is_unattended and not unattended):
        raise NotFound(f"There is no conversation “{conversation_id}”.")
    unfinished = conversation.runs.filter(status__in=UNFINISHED, parent=None)
    if unfinished.exists() and not interrupt_abandoned(unfinished):
        message = "This conversation is still on its last turn. Wait for it, or cancel it."
        raise Conflict(message, code="turn_in_progress")
    return conversation


def _take_back_last_turn(conversation: Conversation) -> str:
    """The earlier answer leaves the conversation, and stays on its run."""
    asked = conversation.messages.filter(role=Role.USER).last()
    if asked is None:
        raise Invalid("There is no message to answer again.")
    conversation.messages.filter(id__gte=asked.id).delete()
    return asked.text


def _new_conversation(caller: Caller, agent: ServedAgent, request: TurnRequest) -> Conversation:
    first = next((said.text for said in request.earlier if said.role == Role.USER), request.text)
    return Conversation(
        id=request.new_conversation_id or uuid4(),
        owner_id=caller.user_id,
        agent_id=agent.id,
        title=_title_from(first),
        is_unattended=request.unattended,
        document_id=request.document_id,
    )


def _title_from(text: str) -> str:
    opening = " ".join(text.lstrip()[: 4 * TITLE_LENGTH].split())
    return Truncator(opening).chars(TITLE_LENGTH)[:TITLE_LENGTH] or UNTITLED


def refusal_of_cycle(path: Sequence[str], name: str) -> Conflict | None:
    if name not in path:
        return None
    message = f"{name} was not asked, because that would be a cycle: {' → '.join([*path, name])}."
    return Conflict(message, code="delegation_cycle")


def new_run(caller: Caller, agent: ServedAgent, conversation_id: UUID, mode: Mode) -> Run:
    trace_id, parent_span_id = place_here() if agent.is_traced else ("", "")
    return Run(
        mode=mode,
        conversation_id=conversation_id,
        user_id=caller.user_id,
        agent_id=agent.id,
        agent_name=agent.name,
        revision=agent.revision,
        prompt_version=agent.spec.prompt.version,
        provider=agent.spec.model.provider,
        model=agent.spec.model.api_name,
        lease_expires_at=LEASE_END,
        trace_id=trace_id,
        parent_span_id=parent_span_id,
    )
