"""The Celery application that workers and beat run."""

import os
from typing import Any

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentconsole.settings")
# The web process runs Django's checks; here they would import every view for nothing.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

from agentconsole.operating.admission import admit_service
from core.vault.keys import require_master_key

require_master_key()

app = Celery("agentconsole")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()


@signals.worker_init.connect
@signals.beat_init.connect
def admit(**signal: Any) -> None:
    admit_service()
