"""Saving and deleting webhooks, and giving them secrets."""

from agents.workflows.models.webhook import Webhook
from agents.workflows.models.workflow import Workflow
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from core.vault.sealing import seal
from core.webhooks import new_secret
from core.writes import configuring, save_valid


def save_webhook(caller: Caller, webhook: Webhook) -> None:
    """A new one belongs to the caller, and comes back with its `new_secret`."""
    caller.require_staff("add webhooks")
    with configuring(caller):
        stored = _stored(caller, webhook) if webhook.id else None
        webhook.owner_id = stored.owner_id if stored else caller.user_id
        startable = Workflow.objects.visible_to(webhook.owner.caller)
        is_moved = not stored or stored.workflow_id != webhook.workflow_id
        if is_moved and not startable.filter(id=webhook.workflow_id).exists():
            problem = f"It would run as {webhook.owner}, who may not start this."
            raise Invalid(problem, field="workflow")
        save_valid(webhook)
        if not stored:
            replace_secret(caller, webhook)


def replace_secret(caller: Caller, webhook: Webhook) -> None:
    """The earlier one is refused from now on."""
    with configuring(caller):
        _stored(caller, webhook)
        webhook.new_secret = new_secret()
        webhook.sealed = seal(webhook.new_secret, webhook.secret_ref.purpose)
        webhook.save(update_fields=["sealed"])


def delete_webhook(caller: Caller, webhook: Webhook) -> None:
    with configuring(caller):
        _stored(caller, webhook).delete()


def _stored(caller: Caller, webhook: Webhook) -> Webhook:
    if stored := Webhook.objects.visible_to(caller).filter(id=webhook.id).first():
        return stored
    raise NotFound(f"There is no webhook “{webhook}”.")
