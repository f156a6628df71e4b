"""Changes to trace backends, and the test of one."""

import time
from dataclasses import dataclass

from asgiref.sync import async_to_sync

from core.accounts.caller import Caller
from core.tracing.destinations import destinations_of
from core.tracing.logs import LogLine
from core.tracing.models import HEALTH_FIELDS, Backend
from core.tracing.propagation import place_here
from core.tracing.spans import Span
from core.vault.sealing import clean_credential, seal
from core.writes import configuring, delete_unused, save_valid

TEST_LINE = "A test from agentconsole."


@dataclass(frozen=True, slots=True)
class Verdict:
    ok: bool
    message: str


def save_backend(caller: Caller, backend: Backend) -> None:
    caller.require_admin("change trace backends")
    with configuring(caller):
        _forget_outcome(backend)
        save_valid(backend)
        backend.refresh_from_db(fields=["key"])  # a new address has cleared it


def delete_backend(caller: Caller, backend: Backend) -> None:
    caller.require_admin("delete trace backends")
    with configuring(caller):
        delete_unused(backend)


def set_backend_key(caller: Caller, backend: Backend, api_key: str | None) -> None:
    """Seals the key for the address that `backend` has. None removes the key."""
    caller.require_admin("change keys")
    with configuring(caller):
        if api_key is None:
            backend.key = None
        else:
            backend.key = seal(clean_credential(api_key, "api_key"), backend.key_ref.purpose)
        _forget_outcome(backend)
        backend.save(update_fields=["key", *HEALTH_FIELDS])


def try_backend(caller: Caller, backend: Backend) -> Verdict:
    """Sends one span, and one log line if it takes them. Never call this inside a transaction."""
    from core.tracing import otlp, outbox  # they load the SDK

    caller.require_admin("test trace backends")
    now = time.time_ns()
    span = Span("invoke_agent", "agentconsole-test", place_here(), started_ns=now, ended_ns=now)
    line = LogLine(__name__, "INFO", TEST_LINE, TEST_LINE, now, span.below)
    for destination in destinations_of(backend):
        try:
            async_to_sync(otlp.post)(destination, next(otlp.bodies(destination, [span, line])))
        except otlp.NotDelivered as failure:
            outbox.note_outcome(destination, str(failure))
            return Verdict(False, f"{backend} took no {destination.signal}. {failure}")
        outbox.note_outcome(destination, "")
    return Verdict(True, f"{backend} took a test span, in the trace {span.place.trace_id}.")


def _forget_outcome(backend: Backend) -> None:
    backend.tried_at, backend.traces_error, backend.logs_error = None, "", ""
