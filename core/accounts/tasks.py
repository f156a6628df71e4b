from axes.handlers.database import AxesDatabaseHandler
from celery import shared_task
from django.core.management import call_command
from django.utils import timezone

from core.accounts.models import SignInLink
from core.accounts.signin.models import PasswordLink


@shared_task
def forget_expired_sign_ins() -> None:
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    PasswordLink.objects.filter(expires_at__lt=timezone.now()).delete()
    AxesDatabaseHandler().clean_expired_user_attempts()
    call_command("clearsessions")
