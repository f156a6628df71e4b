"""A step that runs once for each item of a list. The end of one item reads none of the others."""

from django.db.models import Func, IntegerField, Sum
from django.db.models.functions import Coalesce
from django.utils import timezone

from agents.workflows.document.graph import Step
from agents.workflows.engine.queueing import queue_next_attempt
from agents.workflows.engine.results import as_json, end_row, require_room, set_result
from agents.workflows.engine.scope import scope_of
from agents.workflows.expressions.templates import render_list
from agents.workflows.models.run import Status, StepRun, WorkflowRun
from core.artifacts import store
from core.errors import AppError, TooLarge

MAX_ITEMS = 10_000


def fan_out(run: WorkflowRun, step: Step, whole: StepRun) -> None:
    """After a retry it has its items already, and goes on with those that are pending."""
    if whole.item_count is None:
        items = render_list(step.for_each, scope_of(run))
        if len(items) > MAX_ITEMS:
            message = f"It gave {len(items):,} items, and the most is {MAX_ITEMS:,}."
            raise TooLarge(message, code="too_many_items", field="for_each")
        rows = [
            StepRun(run=run, name=step.id, index=index, item_json=as_json(item))
            for index, item in enumerate(items)
        ]
        StepRun.objects.bulk_create(rows, batch_size=1000)
        whole.item_count = len(items)
    _go_on(whole, free_places=step.concurrency)


def whole_of(item: StepRun) -> StepRun:
    return StepRun.objects.get(run_id=item.run_id, name=item.name, index=None)


def count_ended(item: StepRun) -> StepRun:
    """Gives its place to the next item. Returns the whole step, which may have ended with it."""
    whole = whole_of(item)
    if item.status == Status.SUCCEEDED:
        whole.items_succeeded += 1
    else:
        whole.items_failed += 1
    _go_on(whole, free_places=1)
    return whole


def show_waiting(whole: StepRun) -> None:
    whole.status = _status_by_items(whole)
    whole.save(update_fields=["status"])


def _status_by_items(whole: StepRun) -> Status:
    return Status.RUNNING if whole.items.filter(status=Status.RUNNING).exists() else Status.WAITING


def _go_on(whole: StepRun, free_places: int) -> None:
    starting = list(whole.items.filter(status=Status.PENDING).defer("item_json")[:free_places])
    begun = StepRun.objects.filter(id__in=[item.id for item in starting])
    begun.update(status=Status.RUNNING, started_at=timezone.now())
    for item in starting:
        queue_next_attempt(item)
    whole.status = Status.RUNNING if starting else _status_by_items(whole)
    whole.save(update_fields=["status", "item_count", "items_succeeded", "items_failed"])
    if whole.items_succeeded + whole.items_failed == whole.item_count:
        try:
            set_result(whole, _gathered(whole))
        except AppError as error:
            end_row(whole, Status.FAILED, error)
        else:
            end_row(whole, Status.SUCCEEDED)


def _gathered(whole: StepRun) -> str:
    """The items' results as one JSON list, in the order of the items."""
    if first := whole.items_failed and whole.items.filter(status=Status.FAILED).first():
        counted = f"{whole.items_failed:,} of {whole.item_count:,} items failed"
        message = f"{counted}. The first was {first}: {first.error['message']}"
        raise AppError(message, code=first.error["code"])
    inline = Func("result_json", function="octet_length", output_field=IntegerField())
    size = Coalesce("artifact__size_bytes", inline, output_field=IntegerField())
    require_room(whole.items.aggregate(size=Sum(size, default=0))["size"])
    items = whole.items.select_related("artifact").only("result_json", "artifact")
    parts = (store.read(it.artifact).decode() if it.artifact else it.result_json for it in items)
    return f"[{', '.join(parts)}]"
