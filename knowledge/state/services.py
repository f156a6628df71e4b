"""Who gets a namespace, and who else may use it."""

from collections.abc import Iterable

from core.accounts.caller import Caller
from core.accounts.models import User
from core.errors import Forbidden
from core.writes import configuring, save_valid
from knowledge.state.models import Namespace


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
    caller: Caller, namespace: Namespace, shared_with: Iterable[User] | None = None
) -> None:
    with configuring(caller):
        namespace.require_editor(caller)
        namespace.settle_ownership(caller)
        save_valid(namespace)
        if shared_with is not None:
            namespace.shared_with.set(shared_with)
