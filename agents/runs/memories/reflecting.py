"""The job that reads a conversation's new messages for facts, a batch at a time."""

from bisect import bisect
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate
from uuid import UUID

from asgiref.sync import async_to_sync
from django.conf import settings
from django.utils import timezone

from agents.models import Agent
from agents.runs.memories.asking import ask_privately
from agents.runs.memories.facts import PROMPT, Fact, Remark, facts_in, question_about
from agents.runs.memories.keeping import lock_memories, scope_of
from agents.runs.memories.learning import learn
from agents.runs.memories.remarks import room_for, unread_remarks
from agents.runs.models import Conversation, Memory, Reflection, Run
from agents.runs.paying import account_for
from agents.runs.serving import ServedAgent, serve
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, NotFound
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.models import Job
from core.jobs.running import release_connection
from knowledge.reach import Reach
from knowledge.search.finding import search
from providers.budget import RunBudget
from providers.calls import Note
from providers.tools.tool import Mode

KNOWN_FACTS = 30
HOPELESS = ("context_too_long", "provider_rejected", "no_facts")
CUT = Note("reflection_input_cut", "A message was too long, so only its two ends were read.")
SUBJECT = "Reflect on a conversation"  # never its title, since admins see every job


def reflect_now(caller: Caller, conversation_id: UUID) -> Job:
    id = str(conversation_id)
    return enqueue(reflect, caller, subject=SUBJECT, key=f"now {id}", conversation_id=id)


def reflect_when_quiet(caller: Caller, conversation_id: UUID, since: datetime) -> None:
    id, due = str(conversation_id), since + timedelta(seconds=settings.REFLECT_AFTER_SECONDS)
    enqueue(
        reflect, caller, subject=SUBJECT, key=id, not_before=due, conversation_id=id, if_quiet=True
    )


def latest_request(caller: Caller) -> Job | None:
    own = Job.objects.filter(owner_id=caller.user_id, kind=reflect.name)
    return own.filter(key__startswith="now ").first()


def remembering_agents(caller: Caller, conversation_id: UUID) -> list[ServedAgent]:
    """Those that the person has talked to in it, and that keep memories as they are served now."""
    turns = Run.objects.live().filter(conversation=conversation_id, parent=None)
    agents = []
    for agent in Agent.objects.filter(id__in=turns.values("agent"), archived_at=None):
        with suppress(Conflict, NotFound):  # switched off, or no longer theirs to use
            agents.append(serve(caller, agent.name, with_tools=False))
    return [agent for agent in agents if agent.spec.memory]


@job_kind("reflect")
def reflect(job: RunningJob, conversation_id: str, if_quiet: bool = False) -> None:
    caller = job.spender
    conversation = Conversation.objects.visible_to(caller).filter(id=conversation_id).first()
    if conversation is None:
        return
    quiet_for = timezone.now() - conversation.updated_at
    if if_quiet and quiet_for.total_seconds() < settings.REFLECT_AFTER_SECONDS:
        return reflect_when_quiet(caller, conversation.id, conversation.updated_at)
    for agent in remembering_agents(caller, conversation.id):
        reflector = Reflector(job, caller, conversation, agent)
        while remarks := reflector.unread():
            reflector.read(remarks)


@dataclass(frozen=True, slots=True)
class Reflector:
    job: RunningJob
    caller: Caller
    conversation: Conversation
    agent: ServedAgent

    def unread(self) -> list[Remark]:
        return unread_remarks(self.caller.user_id, self.conversation.id, self.agent)

    def read(self, remarks: list[Remark]) -> None:
        before = self._current()
        related = self._related(remarks, before)
        sizes = accumulate(len(memory.text.encode()) for memory in related)
        known = related[: bisect(list(sizes), room_for(self.agent))]
        is_cut = any(remark.text != remark.message.text for remark in remarks)
        try:
            answer = ask_privately(
                self.job,
                self.conversation,
                self.agent,
                system=PROMPT,
                question=question_about(remarks, known),
                notes=[CUT] if is_cut else [],
            )
            facts = list(facts_in(answer, remarks, known))
        except AppError as error:
            if error.code in HOPELESS:  # or they would stand in the way of every later message
                self._store(remarks, before, [])
            raise
        self._store(remarks, before, facts)

    def _current(self) -> dict[int | None, Memory]:
        own = Memory.objects.visible_to(self.caller).filter(agent=self.agent.id)
        return {memory.chunk_id: memory for memory in own.current()}

    def _related(self, remarks: list[Remark], current: dict[int | None, Memory]) -> list[Memory]:
        if len(current) <= KNOWN_FACTS:
            return list(current.values())
        own = Reach((scope_of(self.caller.user_id, self.agent.id),))
        related: dict[int, Memory | None] = {}
        release_connection()
        account = account_for(self.caller, self.agent, Mode.UPKEEP, run_id=None)
        for remark in remarks:
            share, budget = KNOWN_FACTS // len(remarks), RunBudget(steps=1, account=account)
            found = async_to_sync(search)(own, remark.text, share, budget=budget)
            related |= {hit.chunk_id: current.get(hit.chunk_id) for hit in found.hits}
        return list(filter(None, related.values()))

    def _store(
        self, remarks: list[Remark], before: dict[int | None, Memory], facts: list[Fact]
    ) -> None:
        """Unless what the model was shown has changed meanwhile. The batch is then read again."""
        shown = [remark.message.id for remark in remarks]
        with self.job.committing():
            conversation = Conversation.objects.filter(id=self.conversation.id)
            if not conversation.select_for_update(no_key=True).values_list("id"):
                return
            lock_memories(self.caller.user_id)
            still_unread = [remark.message.id for remark in self.unread()][: len(shown)]
            if still_unread != shown or (facts and self._current().keys() != before.keys()):
                return
            learn(self.caller.user_id, self.agent.id, facts)
            Reflection.objects.update_or_create(
                conversation_id=self.conversation.id,
                agent_id=self.agent.id,
                defaults={"through": shown[-1]},
            )
