"""Starts a run for a request that proves it knows a webhook's secret."""

import hashlib
import hmac
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

from agents.workflows.engine.starting import start_run
from agents.workflows.models.run import WorkflowRun
from agents.workflows.models.webhook import Webhook
from core.errors import Conflict, Forbidden, Unauthenticated
from core.parsing import parse_json
from core.text import storable, storable_json
from core.vault.sealing import unseal
from core.webhooks import TOLERANCE_SECONDS, is_signed

FORM = "application/x-www-form-urlencoded"


def receive(name: str, headers: Mapping[str, str], body: bytes) -> WorkflowRun:
    """`headers` must ignore letter case. A delivery that comes again gets its first run."""
    webhook = _authenticated(name, headers, body)
    if not webhook.enabled:
        raise Conflict(
            f"The webhook {webhook} is switched off. It can be enabled on its page in the console.",
            code="webhook_disabled",
        )
    if not (webhook.owner.is_active and webhook.owner.is_staff):
        raise Forbidden("The webhook's owner is no longer an active author.", code="owner_gone")
    # The signed one first, so that a recorded request cannot be sent again under a new key.
    delivery = headers.get("webhook-id") or headers.get("Idempotency-Key")
    key = delivery and f"webhook {webhook.id} {hashlib.sha256(delivery.encode()).hexdigest()}"
    return start_run(
        webhook.owner.caller,
        webhook.workflow,
        _input_of(body, headers.get("Content-Type", "")),
        started_by=f"webhook {webhook}",
        idempotency_key=key or "",
    )


def _authenticated(name: str, headers: Mapping[str, str], body: bytes) -> Webhook:
    webhook = (
        Webhook.objects.select_related("owner", "workflow").filter(name=storable(name)).first()
    )
    if webhook and (secret := unseal(webhook.secret_ref)):
        scheme, _, token = headers.get("Authorization", "").partition(" ")
        is_bearer = hmac.compare_digest(token.strip().encode(), secret.encode())
        if (is_bearer and scheme.lower() == "bearer") or is_signed(secret, headers, body):
            return webhook
    raise Unauthenticated(
        "Send this webhook's secret as `Authorization: Bearer SECRET`, or a Standard Webhooks "
        f"signature made with it in the last {TOLERANCE_SECONDS // 60} minutes."
    )


def _input_of(body: bytes, content_type: str) -> Any:
    # `curl -d` calls JSON a form.
    if content_type.lower().startswith(FORM) and not body.lstrip().startswith((b"{", b"[")):
        fields = parse_qsl(body.decode(errors="replace"), keep_blank_values=True)
        return storable_json(dict(fields))
    return parse_json(body.strip() or b"{}")
