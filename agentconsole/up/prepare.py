"""What precedes serving: the master key, the migrations and the first admin.

Progress goes to standard error. Standard output gets only the path at which the admin signs in.
"""

import gc
import os
import sys
import tempfile
from pathlib import Path

import django
import psycopg
import redis
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import connection

from agentconsole.home import Home
from agentconsole.up.application import LOADING_GC_THRESHOLD
from agentconsole.up.errors import CannotStart
from core.vault.keys import generate_master_key

_KEY_IS_GONE = """\
The database has been used before, but its master key is missing: {file}
Restore that file from your backup, or give the key in AGENTCONSOLE_MASTER_KEY.
If it is lost, start once with --new-master-key and enter provider keys and other secrets again."""


def prepare(*, new_master_key: bool) -> None:
    used_before = _reach_database()
    _reach_redis()
    if settings.MASTER_KEY is None:
        key_file = Home.from_environment().master_key_file
        if used_before and not new_master_key:
            raise CannotStart(_KEY_IS_GONE.format(file=key_file))
        _write_master_key(key_file)
        print(f"Made the master key. Keep a copy of it: {key_file}", file=sys.stderr, flush=True)
        os.execv(sys.executable, sys.orig_argv)  # settings derive from the key, and load only once
    django.setup()
    call_command("migrate", interactive=False, verbosity=0, skip_checks=True)

    from core.accounts.services import create_sign_in_link, ensure_first_admin  # needs the apps

    if admin := ensure_first_admin():
        print(create_sign_in_link(admin))


def _reach_database() -> bool:
    """Says whether it has ever been migrated."""
    try:
        # Not through the pool, which would retry for a long time and then hide the reason.
        with psycopg.connect(**{"connect_timeout": 10, **connection.get_connection_params()}) as db:
            return db.execute("SELECT to_regclass('django_migrations')").fetchone() != (None,)
    except psycopg.Error as error:
        raise CannotStart(f"Cannot reach PostgreSQL. Check DATABASE_URL.\n{error}") from error


def _reach_redis() -> None:
    try:
        redis.from_url(settings.REDIS_URL, socket_connect_timeout=10).ping()
    except (redis.RedisError, ValueError) as error:
        raise CannotStart(f"Cannot reach Redis. Check REDIS_URL.\n{error}") from error


def _write_master_key(file: Path) -> None:
    """Whole or not at all, readable by its owner alone, and never over another key."""
    with tempfile.NamedTemporaryFile("w", dir=file.parent) as draft:
        print(generate_master_key(), file=draft, flush=True)
        os.fsync(draft)
        file.hardlink_to(draft.name)


if __name__ == "__main__":
    gc.set_threshold(LOADING_GC_THRESHOLD)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "agentconsole.settings")
    try:
        prepare(new_master_key="--new-master-key" in sys.argv)
    except (CannotStart, ImproperlyConfigured) as error:
        sys.exit(str(error))
    gc.freeze()  # or leaving would walk all that was loaded
