"""What becomes of the workflow runs and the webhooks of someone who leaves."""

from django.db import transaction

from agents.workflows.engine.control import stop_run
from agents.workflows.models.run import UNFINISHED, WorkflowRun
from agents.workflows.models.webhook import Webhook
from agents.workflows.webhooks.services import replace_secret
from core.accounts.hooks import on_deactivation
from core.accounts.leaving import handed_over_too
from core.accounts.models import User

# Whoever still knew the old secret could act as the new owner.
handed_over_too(Webhook, afterwards=replace_secret)


@on_deactivation
def _cancel_runs(person: User) -> None:
    def cancel() -> None:
        for run in WorkflowRun.objects.filter(user=person, parent=None, status__in=UNFINISHED):
            stop_run(run, f"It ran as {person}, who has been deactivated.")

    transaction.on_commit(cancel)  # so that no run is waited for under the configuration's lock
