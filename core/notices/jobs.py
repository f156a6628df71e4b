from core import webhooks
from core.errors import AppError, Forbidden
from core.jobs import RunningJob, job_kind
from core.notices.delivering import deliver
from core.notices.models import Delivery, DeliveryStatus


def _record_failure(error: AppError, delivery_id: int) -> None:
    unsent = Delivery.objects.filter(id=delivery_id, status=DeliveryStatus.QUEUED)
    unsent.update(status=DeliveryStatus.FAILED, problem=error.message)


def _queue_again(delivery_id: int) -> None:
    failed = Delivery.objects.filter(id=delivery_id, status=DeliveryStatus.FAILED)
    failed.update(status=DeliveryStatus.QUEUED)


@job_kind(
    "deliver_notice",
    max_attempts=webhooks.ATTEMPTS,
    on_give_up=_record_failure,
    on_retry=_queue_again,
)
def deliver_notice(job: RunningJob, delivery_id: int) -> None:
    unsent = Delivery.objects.filter(id=delivery_id, status=DeliveryStatus.QUEUED)
    if not (delivery := unsent.select_related("notice__recipient").first()):
        return
    if not delivery.notice.recipient.is_active:
        raise Forbidden("The recipient's account is no longer active.")
    try:
        deliver(delivery.notice, delivery.channel)
    except AppError as error:
        unsent.update(problem=error.message)
        raise
    Delivery.objects.filter(id=delivery_id).update(status=DeliveryStatus.SENT, problem="")
