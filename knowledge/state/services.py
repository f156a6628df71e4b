"""Who gets a namespace, who else may use it, and what people do with what it holds."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from asgiref.sync import async_to_sync
from django.conf import settings
from django.db.models import Q
from django.http import FileResponse

from core.accounts.caller import Caller
from core.accounts.models import AuditEntry, Role, User
from core.accounts.services import record_read
from core.errors import Conflict, Forbidden, Invalid
from core.writes import configuring, delete_unused, save_valid
from knowledge.downloads import StreamedFile
from knowledge.state import contents, keeper
from knowledge.state.models import InstallationBudget, Namespace
from knowledge.state.results import SqlError


@dataclass(frozen=True)
class Holdings:
    bytes: int
    max_bytes: int
    relations: list[contents.Relation]


def claim_namespace(caller: Caller, name: str) -> Namespace:
    """The first to name a namespace owns it. It needs no state database."""
    with configuring(caller):
        if namespace := Namespace.objects.filter(name=name).first():
            require_use(caller, namespace)
            return namespace
        namespace = Namespace(name=name)
        save_namespace(caller, namespace)
        return namespace


def require_use(caller: Caller, namespace: Namespace) -> None:
    """At run time `caller` is the agent's owner, since a share may have been withdrawn."""
    if not Namespace.objects.usable_by(caller).filter(pk=namespace.pk).exists():
        raise Forbidden(
            f"The namespace {namespace} belongs to someone else, who has not shared it with "
            f"{caller.username}. Ask its owner, or choose another name."
        )


def save_namespace(
    caller: Caller, namespace: Namespace, shared_with: Collection[str] | None = None
) -> None:
    """`shared_with` holds usernames, since an author may not list people."""
    with configuring(caller):
        namespace.require_editor(caller)
        if Namespace.objects.filter(pk=namespace.pk).exclude(name=namespace.name).exists():
            raise Invalid("It cannot change, since the views are named after it.", field="name")
        namespace.settle_ownership(caller)
        save_valid(namespace)
        if shared_with is not None:
            namespace.shared_with.set(_authors(namespace, shared_with))


def _authors(namespace: Namespace, usernames: Collection[str]) -> list[User]:
    """Whoever has a share may stay on the list, whatever has become of them."""
    eligible = Q(is_active=True) & ~Q(role=Role.MEMBER) | Q(pk__in=namespace.shared_with.all())
    found = list(User.objects.filter(eligible, username__in=usernames))
    if unknown := set(usernames) - {user.username for user in found}:
        raise Invalid(f"There is no author “{min(unknown)}”.", field="shared_with")
    return found


def delete_namespace(caller: Caller, namespace: Namespace) -> None:
    with configuring(caller), _plainly(f"{namespace} could not be deleted"):
        namespace.require_editor(caller)
        delete_unused(namespace)
        if keeper.was_used(namespace):
            async_to_sync(contents.drop)(namespace)


def reset_namespace(caller: Caller, namespace: Namespace) -> None:
    """Drops all that it holds. Its agents and its shares stay."""
    namespace.require_editor(caller)
    with _plainly(f"{namespace} could not be reset"):
        async_to_sync(contents.reset)(namespace)
    AuditEntry.objects.create(
        actor=caller.username,
        action=AuditEntry.Action.UPDATE,
        kind="namespace",
        subject_id=str(namespace.pk),
        subject=namespace.name,
        changes={"contents": ["kept", "reset"]},
    )


def holdings_of(caller: Caller, namespace: Namespace) -> Holdings:
    require_use(caller, namespace)
    with _plainly(f"{namespace} could not be read"):
        relations = async_to_sync(contents.describe)(namespace)
    return Holdings(keeper.bytes_in([namespace])[namespace], settings.STATE_MAX_BYTES, relations)


def csv_of(caller: Caller, namespace: Namespace, relation: str) -> FileResponse:
    require_use(caller, namespace)
    with _plainly(f"{relation} could not be exported"):
        file = async_to_sync(contents.as_csv)(namespace, relation)
    record_read(
        caller, kind="namespace", subject_id=namespace.pk, subject=f"{namespace}.{relation}"
    )
    return StreamedFile(
        file,
        as_attachment=True,
        filename=re.sub(r"\W", "_", relation) + ".csv",
        content_type="text/csv; charset=utf-8",
        headers={"Cache-Control": "private, no-cache"},
    )


def stored_budget() -> InstallationBudget:
    return InstallationBudget.objects.first() or InstallationBudget()


def set_budget(caller: Caller, **numbers: int | None) -> None:
    """Only the keys that are given change."""
    caller.require_admin("set the installation's state budget")
    with configuring(caller):
        budget = stored_budget()
        for key, number in numbers.items():
            setattr(budget, key, number)
        save_valid(budget)


@contextmanager
def _plainly(failure: str) -> Iterator[None]:
    """The SQL at fault is an agent's, so the person's request was not a bad one."""
    try:
        yield
    except SqlError as error:
        raise Conflict(f"{failure}: {error.sqlstate} {error}", code=error.code) from error
