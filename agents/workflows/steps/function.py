"""Calls a PostgreSQL function that an admin has allowed."""

import json
from functools import partial
from typing import TYPE_CHECKING, Any

from agents.services.functions import FunctionFailed, call_function, callable_function
from agents.workflows.kinds import (
    InTransaction,
    Keys,
    Passing,
    Saving,
    StepFailed,
    StepKind,
    step_kind,
)
from agents.workflows.steps.event import event_of

if TYPE_CHECKING:
    from agents.workflows.engine.running import RunningStep

# A serialization failure, a deadlock, a lock that is taken, and the time limit.
PASSING_STATES = ("40001", "40P01", "55P03", "57014")


class FunctionKeys(Keys):
    function: str


@step_kind
class FunctionStep(StepKind[FunctionKeys]):
    name = "function"
    keys = FunctionKeys

    def check(self, keys: FunctionKeys, saving: Saving) -> None:
        callable_function(keys.function, "function")

    def run(self, keys: FunctionKeys, step: "RunningStep") -> InTransaction:
        return InTransaction(partial(_call, keys.function, step))


def _call(name: str, step: "RunningStep") -> Any:
    function = callable_function(name)
    try:
        value = call_function(function, event_of(step), step.seconds_left, as_json=True)
    except FunctionFailed as error:
        failure = Passing if error.sqlstate in PASSING_STATES else StepFailed
        raise failure(error.message, code="function_failed") from error
    return json.loads(value or "null")
