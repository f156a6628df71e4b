"""Who is calling, as headers. It is a statement of ours, and never a credential of theirs."""

from urllib.parse import quote

from core.accounts.caller import Caller

IDENTITY_PREFIX = "X-Agentconsole-User"


def identity_headers(caller: Caller) -> dict[str, str]:
    """Names are percent-encoded, since a header holds only ASCII."""
    return {
        IDENTITY_PREFIX: quote(caller.username, safe="@+"),
        f"{IDENTITY_PREFIX}-Id": str(caller.user_id),
        f"{IDENTITY_PREFIX}-Role": caller.role,
        f"{IDENTITY_PREFIX}-Organizations": ",".join(map(quote, caller.profile.organizations)),
    }
