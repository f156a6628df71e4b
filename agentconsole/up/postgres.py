"""The embedded PostgreSQL server, reached only through a socket in a private folder."""

import shutil
import signal
import subprocess
from pathlib import Path

from agentconsole.home import DATABASE_NAME, DATABASE_USER, Home
from agentconsole.up.account import admit_service_account, as_service_account, make_service_folder
from agentconsole.up.errors import CannotStart
from agentconsole.up.install import installed_programs
from agentconsole.up.service import Service

_SETTINGS = {
    "listen_addresses": "",
    "log_checkpoints": "off",
    # django-pgcrypto-fields writes its key into the text of a statement.
    "log_min_error_statement": "panic",
    # Compiling costs more than it saves on queries as short as ours.
    "jit": "off",
    # It is resident only once it is used. Searches of a large index reread much of it.
    "shared_buffers": "512MB",
}


def postgres_service(home: Home, **settings: str) -> Service:
    """The server, not yet started. Its programs and its data folder are made if need be."""
    admit_service_account(home)
    programs = installed_programs()
    if not home.postgres_folder.exists():
        _create_cluster(home, programs)
    make_service_folder(home.postgres_folder)
    make_service_folder(home.sockets_folder)
    settings = {**_SETTINGS, "unix_socket_directories": str(home.sockets_folder), **settings}
    flags = [f"--{name}={value}" for name, value in settings.items()]
    status_file = home.postgres_folder / "postmaster.pid"
    return Service(
        "postgres",
        home,
        [programs / "postgres", "-D", home.postgres_folder, *flags],
        options=as_service_account(),
        is_ready=lambda: _says_ready(status_file),
        stop_signal=signal.SIGINT,  # on SIGTERM it would wait for every client to leave
        # PostgreSQL believes these if their process id has been reused. Without them it still
        # refuses to start beside a live server, which it finds by its shared memory.
        stale_files=[status_file, home.sockets_folder / ".s.PGSQL.5432.lock"],
        logs_to_file=True,
    )


def _create_cluster(home: Home, programs: Path) -> None:
    """Build it aside and rename it, so that an interrupted first start leaves no half of one."""
    draft = home.postgres_folder.with_suffix(".new")
    shutil.rmtree(draft, ignore_errors=True)
    make_service_folder(draft)
    locale = ["--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
    _run([programs / "initdb", "-D", draft, "-U", DATABASE_USER, "--auth=trust", *locale])
    _run(
        [programs / "postgres", "--single", "-D", draft, "--exit_on_error=on", "postgres"],
        sql=f"CREATE DATABASE {DATABASE_NAME}",
    )
    draft.rename(home.postgres_folder)


def _run(command: list[str | Path], sql: str = "") -> None:
    done = subprocess.run(
        command, input=sql, capture_output=True, text=True, **as_service_account()
    )
    if done.returncode:
        raise CannotStart(f"The database could not be created:\n{done.stderr}")


def _says_ready(status_file: Path) -> bool:
    """The file's last line is the server's state; `pg_ctl` waits on the same one."""
    try:
        return status_file.read_bytes().rstrip().endswith(b"\nready")
    except FileNotFoundError:
        return False
