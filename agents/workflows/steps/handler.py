"""Calls a Python handler that an installed package has registered."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from django.db import connections

from agents.handlers import Handler, HandlerFailed, TryAgain, call_handler, installed_handlers
from agents.workflows.kinds import InDoubt, Keys, Passing, Saving, StepFailed, StepKind, step_kind
from agents.workflows.steps.event import event_of
from core.errors import Invalid
from core.text import storable_json

if TYPE_CHECKING:
    from agents.workflows.engine.running import RunningStep


class HandlerKeys(Keys):
    handler: str


@step_kind
class HandlerStep(StepKind[HandlerKeys]):
    name = "handler"
    keys = HandlerKeys

    def check(self, keys: HandlerKeys, saving: Saving) -> None:
        _handler_named(keys.handler)

    def run(self, keys: HandlerKeys, step: "RunningStep") -> Any:
        handler, event = _handler_named(keys.handler), event_of(step)
        step.begin_effect()
        try:
            result = step.wait_for(_call_apart(handler, event))
        except HandlerFailed as error:
            match error.__cause__:
                case TryAgain():
                    raise Passing(error.message, code="handler_failed") from error
                case ValueError():
                    raise StepFailed(error.message, code="handler_failed") from error
            raise InDoubt(error.message) from error
        try:
            return storable_json(json.loads(json.dumps(result, default=str, allow_nan=False)))
        except (TypeError, ValueError) as error:
            said = f"The handler ran, but what it returned is not JSON: {error}."
            raise StepFailed(said, code="handler_failed") from error


def _handler_named(name: str) -> Handler:
    if handler := installed_handlers().get(name):
        return handler
    raise Invalid(f"No installed package has the handler “{name}”.", field="handler")


async def _call_apart(handler: Handler, event: dict[str, Any]) -> object:
    """Python cannot stop a thread, so one that outlasts its step must hold up nothing else."""

    def call() -> object:
        try:
            return call_handler(handler, event)
        finally:
            connections.close_all()

    own_thread = ThreadPoolExecutor(1, "handler")
    called = own_thread.submit(call)
    own_thread.shutdown(wait=False)
    return await asyncio.wrap_future(called)
