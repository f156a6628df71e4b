"""No tasks: Celery finds this module by its name, and so a worker sends its logs and last spans."""

import logging
from typing import Any

from celery.signals import worker_ready, worker_shutdown

from core.tracing.courier import courier, log_copier


@worker_ready.connect
def copy_logs(**signal: Any) -> None:
    logging.getLogger().addHandler(log_copier)


@worker_shutdown.connect
def send_last_spans(**signal: Any) -> None:
    courier.flush()
