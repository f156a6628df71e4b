"""Cron expressions: when they come due, and how they read."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from core.accounts.profile import known_time_zone
from core.errors import Invalid

MAX_LENGTH = 200

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_FORM = "Write five fields: minute, hour, day of month, month and day of week, as in 0 2 * * *."


@dataclass(frozen=True, slots=True)
class Timetable:
    cron: str
    timezone: str

    @classmethod
    def parse(cls, cron: str, timezone: str) -> "Timetable":
        """Both in their usual spelling. Raises Invalid unless they name a time to come."""
        if not (zone := known_time_zone(timezone)):
            raise Invalid("Name a time zone, such as Europe/London.", field="timezone")
        if len(cron) > MAX_LENGTH:
            raise Invalid(f"Use at most {MAX_LENGTH} characters.", field="cron")
        fields = _NICKNAMES.get(cron.strip().lower(), cron).split()
        if len(fields) != 5:  # cronsim would take a sixth, for seconds
            raise Invalid(_FORM, field="cron")
        timetable = cls(" ".join(fields), zone)
        try:
            comes = timetable.times_after(datetime.now(UTC), 1)
        except CronSimError as error:
            raise Invalid(f"{error}. {_FORM}", field="cron") from None
        if not comes:
            raise Invalid("No day ever matches this.", field="cron")
        return timetable

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def reading(self) -> str:
        return f"{CronSim(self.cron, datetime.now(UTC)).explain()} ({self.timezone})"

    def times_after(self, moment: datetime, count: int) -> list[datetime]:
        return list(islice(self._times_after(moment), count))

    def _times_after(self, moment: datetime) -> Iterator[datetime]:
        for local in CronSim(self.cron, moment.astimezone(self.zone)):
            # In an hour that the clocks repeat, cronsim may answer with that hour's first pass.
            if (due := local.astimezone(UTC)) > moment:
                yield (moment := due)
