"""`wait`: goes on after a while, or at a moment."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone
from pydantic import Field

from agents.workflows.engine.running import RunningStep
from agents.workflows.expressions.templates import has_placeholder, render
from agents.workflows.kinds import Keys, Saving, StepKind, Wait, step_kind
from core.errors import Invalid

LONGEST = timedelta(days=366)

_SECONDS_IN = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
    **dict.fromkeys(["w", "week", "weeks"], 604800),
}
_NUMBER = r"\d{1,12}(?:\.\d{1,9})?"
_PART = re.compile(rf"({_NUMBER}) *({'|'.join(_SECONDS_IN)})(?![a-z]) *")


class WaitKeys(Keys):
    wait: Any = Field(description="A length such as 1h 30m, or a moment such as 2030-01-31T09:00Z.")


@step_kind
class WaitStep(StepKind[WaitKeys]):
    name = "wait"
    keys = WaitKeys
    input_help = None

    def check(self, keys: WaitKeys, saving: Saving) -> None:
        if saving.input is not None:
            raise Invalid("A wait takes no input.", field="input")
        if not (isinstance(keys.wait, str) and has_placeholder(keys.wait)):
            end_of_wait(keys.wait, timezone.now())

    def run(self, keys: WaitKeys, step: RunningStep) -> Any:
        wait = render(keys.wait, step.scope)
        until = end_of_wait(wait, step.attempt.started_at)
        step.show_input(wait)
        return Wait(until) if until > timezone.now() else {"until": until.isoformat()}


def end_of_wait(wait: Any, start: datetime) -> datetime:
    seconds = _seconds_of(wait, start)
    if seconds > LONGEST.total_seconds():
        raise Invalid(f"A wait may last at most {LONGEST.days} days.", field="wait")
    return start + timedelta(seconds=seconds)


def _seconds_of(wait: Any, start: datetime) -> float:
    if isinstance(wait, int | float) and not isinstance(wait, bool) and wait >= 0:
        return wait
    if isinstance(wait, str) and (text := wait.strip()):
        if re.fullmatch(_NUMBER, text):
            return float(text)
        if not _PART.sub("", text.lower()):
            parts = _PART.findall(text.lower())
            return sum(float(number) * _SECONDS_IN[unit] for number, unit in parts)
        with suppress(ValueError):
            if (moment := datetime.fromisoformat(text)).tzinfo is None:
                raise Invalid("Give the moment's offset, such as Z or +02:00.", field="wait")
            return max(0, (moment - start).total_seconds())
    message = "Give seconds, a length such as “1h 30m”, or a moment such as 2030-01-31T09:00Z."
    raise Invalid(message, field="wait")
