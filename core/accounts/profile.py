"""What agents are told about a person, and how a request says where that person is now."""

import re
from dataclasses import dataclass
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

# Language, script and region. Any further subtags are dropped: they could spell out words.
_LOCALE = re.compile(
    r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?(?:-[a-z0-9]{1,8})*"
    r"(?:\s*;\s*q=([01](?:\.[0-9]{0,3})?))?",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True, slots=True)
class Profile:
    full_name: str = ""
    organizations: tuple[str, ...] = ()
    locale: str = ""
    timezone: str = ""

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(known_time_zone(self.timezone) or "UTC")


@cache
def time_zones() -> dict[str, str]:
    """Their names, in order, under their names in lower case."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def known_time_zone(name: str) -> str:
    return time_zones().get(name.strip().lower(), "") if name else ""


def preferred_locale(accept_language: str) -> str:
    """The best-liked language of an Accept-Language header, or "" if it names none."""
    offers = (_LOCALE.fullmatch(offer.strip()) for offer in accept_language.split(",", 20)[:20])
    wanted = [offer for offer in offers if offer and float(offer[4] or 1)]
    if not wanted:
        return ""
    language, script, region, _ = max(wanted, key=lambda offer: float(offer[4] or 1)).groups("")
    return "-".join(filter(None, [language.lower(), script.title(), region.upper()]))
