"""The system account that PostgreSQL and Redis run as, and the folders that it needs."""

import os
import pwd
import stat
import subprocess
from pathlib import Path
from typing import Any

from agentconsole.home import Home, running_as_root
from agentconsole.up.errors import CannotStart


def as_service_account() -> dict[str, Any]:
    """Options for `subprocess`. PostgreSQL refuses to run as root, so root hands over to nobody."""
    # PostgreSQL reads PGPORT and its like, and fails on a locale that the machine lacks.
    options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if running_as_root():
        nobody = pwd.getpwnam("nobody")
        options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    return options


def make_service_folder(folder: Path) -> None:
    """Make a folder that only the service account can enter: that is what guards the sockets."""
    owner = pwd.getpwnam("nobody").pw_uid if running_as_root() else os.geteuid()
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in (owner, os.geteuid()):
        raise CannotStart(f"{folder} is a link or belongs to another user. Remove it.")
    os.chown(folder, owner, -1)
    folder.chmod(0o700)


def admit_service_account(home: Home) -> None:
    """Let the service account pass through the home, without letting it list what is there."""
    if not running_as_root():
        return
    home.path.chmod(home.path.stat().st_mode | stat.S_IXGRP | stat.S_IXOTH)
    if subprocess.run(["test", "-x", home.path], **as_service_account()).returncode:
        raise CannotStart(
            f"PostgreSQL will not run as root, and the account 'nobody' cannot reach {home.path}. "
            "Set AGENTCONSOLE_HOME to a folder outside any private one, such as /srv/agentconsole."
        )
