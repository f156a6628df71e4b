"""The master key, and the secrets that it should open."""

from django.apps import apps
from django.conf import settings

from agentconsole.doctor.findings import Finding
from agentconsole.home import Home
from agentconsole.operating.admission import successor_of
from agentconsole.operating.database import Database
from agentconsole.operating.rotation import key_is_in_home
from core.vault.keys import key_id
from core.vault.models import Secret
from core.vault.sealing import unseal_all

_KEY = "Master key"
_MOST_NAMED = 10


def check_key(home: Home, database: Database | None) -> Finding:
    if settings.MASTER_KEY is None:
        mend = f"Put your copy back as {home.master_key_file}. In a new home, bin/up makes one."
        return Finding("FAIL", _KEY, "There is none.", mend)
    if database and (successor := successor_of(database, settings.MASTER_KEY)):
        seen = f"It has been replaced by the one with the id {successor}."
        mend = "Use that one. If `agentconsole rotate-key` was interrupted, run it again."
        return Finding("FAIL", _KEY, seen, mend)
    if home.next_key_file.exists():
        mend = "Stop the product, and run `agentconsole rotate-key` again."
        return Finding("warn", _KEY, "A rotation is unfinished.", mend)
    if key_is_in_home() and home.master_key_file.stat().st_mode & 0o077:
        return Finding("warn", _KEY, "Others can read it.", f"chmod 600 {home.master_key_file}")
    return Finding("ok", _KEY, f"Its id is {key_id(settings.MASTER_KEY)}.")


def check_secrets() -> Finding:
    values = unseal_all()
    closed = [ref.id for ref, value in values.items() if value is None]
    if not closed:
        return Finding("ok", "Secrets", f"All open: {len(values)}.")
    holders = [
        f"{model._meta.verbose_name} “{row}”"
        for model in apps.get_models()
        for field in model._meta.concrete_fields
        if field.related_model is Secret
        for row in model._base_manager.filter(**{f"{field.name}__in": closed})[:_MOST_NAMED]
    ]
    seen = f"{len(closed)} of {len(values)} do not open: {', '.join(holders[:_MOST_NAMED])}"
    mend = "Put back the master key that sealed them, or enter them again."
    return Finding("FAIL", "Secrets", seen, mend)
