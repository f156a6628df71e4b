"""Holds every change of an agent's published revision to its gate."""

from django.db import connection

from agents.services.revisions import Publishing, publishing_rule
from core.accounts.models import AuditEntry
from core.errors import Conflict
from core.writes import MAX_REASON_LENGTH
from evals.gates.ruling import Ruling, gate_of, rule_on
from evals.models import Gate

# The trigger `gate_holds` refuses a new revision unless this setting names it.
ADMIT = "SELECT set_config('agentconsole.admitted', %s, true)"


@publishing_rule
def hold_to_gate(publishing: Publishing) -> None:
    if (gate := gate_of(publishing.agent)) is None:
        return
    if publishing.revision is None:
        message = f"{gate.agent} has a gate, so callers cannot be given each edit as it is saved."
        raise Conflict(f"{message} Remove the gate first.", code="gate_failed")
    ruling = rule_on(gate, publishing.revision)
    if not ruling.allowed:
        if not publishing.override_reason:
            message = f"The gate refuses revision {ruling.revision}. {ruling.message}"
            raise Conflict(message, code="gate_failed")
        _record_override(publishing, gate, ruling)
    with connection.cursor() as cursor:
        cursor.execute(ADMIT, [f"{gate.agent_id}@{ruling.revision}"])


def _record_override(publishing: Publishing, gate: Gate, ruling: Ruling) -> None:
    AuditEntry.objects.create(
        actor=publishing.caller.username,
        action=AuditEntry.Action.UPDATE,
        kind="gate",
        subject_id=str(gate.id),
        subject=gate.agent.name,
        changes={
            "published": [gate.agent.published, ruling.revision],
            "overridden": [None, ruling.message],
            "reason": [None, publishing.override_reason[:MAX_REASON_LENGTH]],
        },
    )
