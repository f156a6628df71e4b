"""What every change to configuration goes through."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import connection, models, transaction
from django.db.models import ProtectedError
from django.db.models.deletion import Collector
from django.utils import timezone

from core.accounts.caller import Caller
from core.errors import AppError, Conflict, Invalid
from core.text import storable

MAX_REASON_LENGTH = 1000

# One lock for all definitions. Locking per agent leaves a revision stale when a shared row is
# edited while another transaction attaches it.
CONFIGURATION_LOCK = "pg_advisory_xact_lock(hashtext('agentconsole.configuration'))"

_reason: ContextVar[str] = ContextVar("reason", default="")

HiddenUse = Callable[[models.Model], str | None]
_HIDDEN_USES: list[HiddenUse] = []


@contextmanager
def because(reason: str) -> Iterator[None]:
    """The reason for each change that is made within, unless it gives one of its own."""
    token = _reason.set(storable(reason).strip()[:MAX_REASON_LENGTH] or _reason.get())
    try:
        yield
    finally:
        _reason.reset(token)


def current_reason() -> str:
    return _reason.get()


@contextmanager
def configuring(caller: Caller | None, reason: str = "") -> Iterator[None]:
    """One transaction, which the audit log and any revision credit to `caller`.

    Enter it before reading the rows that you will change. None is the installation itself.
    """
    with because(reason), transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute(
                f"SELECT {CONFIGURATION_LOCK}, set_config('agentconsole.actor', %s, true)",
                [caller.username if caller else ""],
            )
            if reason := _reason.get():
                cursor.execute("SELECT set_config('agentconsole.reason', %s, true)", [reason])
        yield


def save_valid(row: models.Model) -> None:
    try:
        row.full_clean()
    except ValidationError as error:
        raise first_problem(error) from error
    row.save()


def first_problem(error: ValidationError) -> AppError:
    field, (problem, *_) = next(iter(error.update_error_dict({}).items()))
    name = None if field == NON_FIELD_ERRORS else field
    if problem.code in ("unique", "unique_together"):
        return Conflict(problem.messages[0], code="name_taken", field=name)
    return Invalid(problem.messages[0], field=name)


def hidden_use(find: HiddenUse) -> HiddenUse:
    """Registers a function that says what uses a row without a foreign key to it, if anything."""
    _HIDDEN_USES.append(find)
    return find


def require_unused(row: models.Model) -> None:
    try:
        Collector(using="default").collect([row])
    except ProtectedError as error:
        users = _summarize(error.protected_objects)
        raise Conflict(
            f"{row} is in use by {users}. Change or delete what uses it first.", code="in_use"
        ) from error
    for find in _HIDDEN_USES:
        if use := find(row):
            raise Conflict(
                f"{row} is in use by {use}. Change or delete what uses it first.", code="in_use"
            )


def delete_unused(row: models.Model) -> None:
    require_unused(row)
    row.delete()


def archive_unused(row: models.Model) -> None:
    """Deletes a row as far as people can tell, and keeps it for the revisions that name it."""
    require_unused(row)
    type(row)._base_manager.filter(pk=row.pk).update(archived_at=timezone.now())


def _summarize(rows: Iterable[models.Model]) -> str:
    # Counts rather than names, because the caller may not be allowed to see the rows.
    counts = Counter(row._meta for row in rows)
    return " and ".join(
        f"{count} {meta.verbose_name if count == 1 else meta.verbose_name_plural}"
        for meta, count in counts.items()
    )
