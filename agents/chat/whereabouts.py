"""A request's own word on its caller's language and time zone. Only known values pass."""

from dataclasses import replace

from core.accounts.caller import Caller
from core.accounts.profile import known_time_zone, preferred_locale
from providers.calls import Note

UNKNOWN_ZONE = Note(
    "unknown_time_zone", "X-Timezone was ignored. It must name a time zone, such as Europe/London."
)


def over_profile(caller: Caller, languages: str, timezone: str) -> tuple[Caller, list[Note]]:
    """A program's headers know better than the profile of the account that it uses."""
    zone = known_time_zone(timezone)
    profile = replace(
        caller.profile,
        locale=preferred_locale(languages) or caller.profile.locale,
        timezone=zone or caller.profile.timezone,
    )
    return replace(caller, profile=profile), [UNKNOWN_ZONE] if timezone and not zone else []


def under_profile(caller: Caller, languages: str, timezone: str) -> Caller:
    """A browser's settings only fill in what its person has not chosen."""
    profile = replace(
        caller.profile,
        locale=caller.profile.locale or preferred_locale(languages),
        timezone=caller.profile.timezone or known_time_zone(timezone),
    )
    return replace(caller, profile=profile)
