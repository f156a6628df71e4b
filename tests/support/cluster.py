"""A migrated PostgreSQL cluster, kept between runs, because a copy is far quicker than a new one.

Each kept cluster lists what it was made from. One that only lacks some migrations is built upon.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from django.apps import apps

from agentconsole.home import Home, cache_folder
from agentconsole.up import install, postgres
from core.vault.keys import generate_master_key

ROOT = Path(__file__).resolve().parents[2]
KEPT = 6


def copy_migrated_cluster(home):
    shelf = cache_folder() / "test-clusters"
    shelf.mkdir(parents=True, exist_ok=True)
    with (shelf / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        wanted = ingredients()
        kept = {entry: set(_listing(entry).read_text().split()) for entry in _entries(shelf)}
        usable = [entry for entry in kept if kept[entry] <= wanted]
        nearest = max(usable, key=lambda entry: len(kept[entry]), default=None)
        if nearest:
            _listing(nearest).touch()
            _copy(nearest, home.path)
        if kept.get(nearest) != wanted:
            _migrate(home)
            if ingredients() == wanted:  # or a migration was saved meanwhile
                _keep(home, shelf, wanted)


def ingredients():
    """A digest of each file that decides what a migrated cluster holds."""
    files = [ROOT / "requirements.txt", Path(install.__file__), Path(postgres.__file__)]
    for app in apps.get_app_configs():
        files += Path(app.path).glob("migrations/[!_]*.py")
    return {hashlib.sha256(file.name.encode() + file.read_bytes()).hexdigest() for file in files}


def _migrate(home):
    environment = {
        "AGENTCONSOLE_HOME": str(home.path),
        "AGENTCONSOLE_MASTER_KEY": generate_master_key(),
        "DJANGO_SETTINGS_MODULE": "agentconsole.settings",
    }
    command = [sys.executable, "-m", "django", "migrate", "--skip-checks", "--verbosity=0"]
    with postgres.postgres_service(home, fsync="off").running():
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def _keep(home, shelf, made_from):
    """The listing is written last, so an entry that was cut short is never used."""
    entry = Path(tempfile.mkdtemp(dir=shelf))
    _copy(home.path, entry)
    _listing(entry).write_text("\n".join(made_from))
    for stale in set(shelf.glob("*/")) - set(_entries(shelf)[-KEPT:]):
        shutil.rmtree(stale)


def _entries(shelf):
    """The most recently used comes last."""
    return [file.parent for file in sorted(shelf.glob("*/made-from"), key=os.path.getmtime)]


def _listing(entry):
    return entry / "made-from"


def _copy(source, target):
    # Unlike shutil, cp keeps the owner, which is not us when the tests run as root.
    subprocess.run(["cp", "-a", Home(source).postgres_folder, target], check=True)
