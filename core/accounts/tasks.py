from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from core.accounts.models import SignInLink


@shared_task
def forget_expired_sign_ins() -> None:
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    call_command("clearsessions")
