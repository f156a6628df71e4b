"""When someone leaves: their access ends, and what they own goes to somebody else."""

from collections.abc import Callable
from typing import Any

from django.apps import apps
from django.db.models import Model
from django.db.models.functions import Now

from core.accounts.caller import Caller
from core.accounts.hooks import ENDINGS
from core.accounts.models import Owned, SignInLink, User
from core.errors import Invalid
from core.writes import configuring

Afterwards = Callable[[Caller, Any], None]

_ALSO_OWNED: dict[type[Model], Afterwards] = {}


def handed_over_too(model: type[Model], afterwards: Afterwards) -> None:
    """Registers a model that has an `owner` but is not `Owned`, and what each row then needs."""
    _ALSO_OWNED[model] = afterwards


def end_access(person: User) -> None:
    """None of it comes back if they are made active again."""
    person.tokens.in_force().update(expires_at=Now())
    SignInLink.objects.filter(user=person).delete()
    for end in ENDINGS:
        end(person)


def belongings_of(person: User) -> dict[str, int]:
    """How many rows of each kind they own, archived ones included."""
    counts = {
        str(model._meta.verbose_name_plural): _rows_of(person, model).count()
        for model in _owned_models()
    }
    return {kind: count for kind, count in sorted(counts.items()) if count}


def hand_over(caller: Caller, person: User, heir: User) -> dict[str, int]:
    """Gives the heir all that the person owns, and says how much that was."""
    caller.require_admin("hand over what someone owns")
    with configuring(caller):
        heir.refresh_from_db()
        if heir == person or not (heir.is_active and heir.is_staff):
            raise Invalid("Choose another author or admin, who is active.", field="to")
        moved = belongings_of(person)
        for model in _owned_models():
            ids = list(_rows_of(person, model).values_list("pk", flat=True))
            rows = model._base_manager.filter(pk__in=ids)
            rows.update(owner=heir)
            if afterwards := _ALSO_OWNED.get(model):
                for row in rows:
                    afterwards(caller, row)
    return moved


def _owned_models() -> list[type[Model]]:
    return [*(model for model in apps.get_models() if issubclass(model, Owned)), *_ALSO_OWNED]


def _rows_of(person: User, model: type[Model]) -> Any:
    return model._base_manager.filter(owner=person)
