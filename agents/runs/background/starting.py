"""Opens a run at once, so that a refusal is a status, and leaves the running of it to a worker."""

from dataclasses import asdict, dataclass

from django.db import transaction

from agents.runs.background.reporting import add_webhook
from agents.runs.background.working import run_in_background
from agents.runs.models import Run, Start
from agents.runs.models.conversation import within_token_of
from agents.runs.opening import TurnRequest, open_turn
from core import idempotency, webhooks
from core.accounts.caller import Caller
from core.jobs import enqueue


@dataclass(frozen=True, slots=True)
class Idempotency:
    key: str  # empty if the caller sent none
    fingerprint: str


@transaction.atomic
def start_in_background(
    caller: Caller, request: TurnRequest, webhook: webhooks.Receiver | None, once: Idempotency
) -> Run:
    if once.key and (earlier := _started_before(caller, once)):
        return earlier
    if webhook:
        webhooks.check(webhook, "webhook")
    turn = open_turn(caller, request)
    run = Run.objects.filter(id=turn.run_id)
    # With no lease, it is not taken for abandoned however long it waits for a worker.
    run.update(lease_expires_at=None, notes=[asdict(note) for note in turn.notes])
    Start.objects.create(
        run_id=turn.run_id,
        user_id=caller.user_id,
        idempotency_key=once.key,
        fingerprint=once.fingerprint,
        token_id=caller.token_id,
        pin=turn.agent.pin,
        instructions=request.instructions,
        use_tools=request.use_tools,
        locale=caller.profile.locale,
        timezone=caller.profile.timezone,
    )
    if webhook:
        add_webhook(turn.run_id, webhook)
    started = run.get()
    enqueue(run_in_background, caller, subject=str(started), run=str(started.id))
    return started


def _started_before(caller: Caller, once: Idempotency) -> Run | None:
    idempotency.take_turn(f"run start {caller.user_id}", once.key)
    known = within_token_of(caller, "conversation_id")
    start = Start.objects.filter(user_id=caller.user_id, idempotency_key=once.key).first()
    is_hidden = start and not Run.objects.filter(known, id=start.run_id).exists()
    if start and (is_hidden or start.fingerprint != once.fingerprint):
        raise idempotency.KeyReused
    return start.run if start else None
