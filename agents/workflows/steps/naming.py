"""Checks on the names by which a step says what it uses."""

from agents.workflows.expressions.templates import has_placeholder
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.errors import Invalid


def require_written_out(name: str, field: str) -> None:
    if has_placeholder(name):
        raise Invalid("Write the name out. It cannot come from a template.", field=field)


def check_approvers(caller: Caller, name: str | None) -> None:
    if name is not None and not Organization.objects.visible_to(caller).filter(name=name).exists():
        raise Invalid(f"There is no organization “{name}”.", field="approvers")
