from datetime import timedelta

from celery import shared_task
from django.utils import timezone

from core.jobs.schedules import ticking
from core.jobs.schedules.models import Firing

KEPT_FOR = timedelta(days=90)


@shared_task
def tick() -> None:
    ticking.tick(timezone.now())


@shared_task
def forget_old_firings() -> None:
    Firing.objects.filter(finished_at__lt=timezone.now() - KEPT_FOR).delete()
