from core.accounts.caller import Caller
from core.retention.models import Retention
from core.writes import configuring, save_valid


def set_retention(caller: Caller, **periods: int | None) -> Retention:
    """Those that are left out stay as they are."""
    caller.require_admin("set retention periods")
    with configuring(caller):
        retention = Retention.current()
        for name, days in periods.items():
            setattr(retention, name, days)
        save_valid(retention)
    return retention
