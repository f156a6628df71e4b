"""Reports the end of a run to its webhook.

A run can end in any process, or by the sweep after a crash. So a chore looks for the ones that have
ended, and no way of ending has to remember webhooks, or pay for them.
"""

from dataclasses import asdict
from typing import Any
from uuid import UUID

from asgiref.sync import async_to_sync
from django.db import transaction

from agents.runs.models import UNFINISHED, Run, Webhook
from core import webhooks
from core.errors import Forbidden
from core.jobs import RunningJob, enqueue, job_kind
from core.jobs.running import release_connection
from core.money import money
from core.vault.sealing import seal, unseal

BATCH = 200


def add_webhook(run_id: UUID, receiver: webhooks.Receiver) -> None:
    webhook = Webhook(run_id=run_id, url=receiver.url, allow_private=receiver.allow_private)
    webhook.secret = seal(receiver.secret, webhook.secret_ref.purpose)
    webhook.save(force_insert=True)


@transaction.atomic
def queue_reports() -> None:
    due = Webhook.objects.filter(awaits_end=True).exclude(run__status__in=UNFINISHED)
    claimed = due.select_for_update(skip_locked=True, of=["self"])
    for webhook in claimed.select_related("run__user").defer("run__context_json")[:BATCH]:
        webhook.awaits_end = False
        webhook.save(update_fields=["awaits_end"])
        run = webhook.run
        enqueue(report_run, run.user.caller, subject=f"Webhook of {run}", run=str(run.id))


@job_kind("run_webhook", max_attempts=webhooks.ATTEMPTS)
def report_run(job: RunningJob, run: str) -> None:
    if (webhook := Webhook.objects.filter(pk=UUID(run)).first()) is None:
        return  # the run has been deleted
    caller = job.caller
    if (ended := Run.objects.visible_to(caller).filter(id=webhook.run_id).first()) is None:
        raise Forbidden("Whoever started the run may no longer read it.")
    if (secret := unseal(webhook.secret_ref)) is None:
        raise webhooks.Undelivered(
            "Its secret does not open with this master key.", retryable=False
        )
    receiver = webhooks.Receiver(webhook.url, secret, webhook.allow_private and caller.is_admin)
    moment = ended.finished_at or ended.started_at
    event = webhooks.Event(f"run_{run}", f"run.{ended.status}", moment, _summary(ended))
    release_connection()
    async_to_sync(webhooks.send)(receiver, event)


def _summary(run: Run) -> dict[str, Any]:
    cost = None if run.cost_usd is None else money(run.cost_usd)
    return {
        "id": str(run.id),
        "conversation": str(run.conversation_id),
        "agent": run.agent_name,
        "revision": run.revision,
        "status": run.status,
        "text": run.text,
        "output": run.output,
        "error": run.error and {key: run.error[key] for key in ("code", "message")},
        "notes": run.notes,
        "usage": asdict(run.usage) | {"cost_usd": cost},
    }
