from datetime import timedelta

from celery import shared_task
from django.db.models.functions import Now

from core.notices.models import Notice

KEPT_FOR = timedelta(days=90)


@shared_task
def forget_old_notices() -> None:
    Notice.objects.filter(created_at__lt=Now() - KEPT_FOR).delete()
