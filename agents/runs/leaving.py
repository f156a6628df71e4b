"""A deactivated person's runs are cancelled, and the streams that follow them end."""

from django.db import transaction

from agents.runs import leases
from agents.runs.models import UNFINISHED, Run
from core.accounts.hooks import on_deactivation
from core.accounts.models import User


@on_deactivation
def _cancel_runs(person: User) -> None:
    def cancel() -> None:
        roots = Run.objects.filter(user=person, parent=None, status__in=UNFINISHED)
        for run_id in roots.values_list("id", flat=True):
            leases.request_cancel(run_id)

    transaction.on_commit(cancel)  # so that no run is waited for under the configuration's lock
