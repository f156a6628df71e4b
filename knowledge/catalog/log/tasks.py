from datetime import timedelta

from celery import shared_task
from django.db.models.functions import Now

from knowledge.catalog.models import KeptResult

KEPT_FOR = timedelta(days=7)


@shared_task
def forget_old_results() -> None:
    KeptResult.objects.filter(created_at__lt=Now() - KEPT_FOR).delete()
