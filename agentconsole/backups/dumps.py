"""Runs pg_dump, pg_restore and psql."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Self

from psycopg.conninfo import make_conninfo

from agentconsole.operating.database import Database
from agentconsole.up.errors import CannotStart
from agentconsole.up.install import installed_programs

_ATTEMPTS = 3
_OURS_ALONE = ("--no-owner", "--no-privileges", "--no-tablespaces")


class DumpFailed(CannotStart):
    """The message is what the program printed."""


def major_version(database: Database) -> int:
    return database.info.server_version // 10_000


@dataclass(frozen=True)
class Programs:
    folder: Path

    @classmethod
    def for_server(cls, database: Database) -> Self:
        """Those on PATH if they are of the server's version, and otherwise the embedded ones."""
        if found := shutil.which("pg_dump"):
            said = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
            if re.search(rf"\(PostgreSQL\) {major_version(database)}\b", said):
                return cls(Path(found).parent)
        return cls(installed_programs())

    def dump(self, parameters: dict[str, Any], file: Path, *options: str) -> None:
        """From one snapshot. It fails if a table is dropped just as it begins, so it retries."""
        address, environment = _connecting(parameters)
        command = [str(self.folder / "pg_dump"), *address, "--format=custom", f"--file={file}"]
        for _ in range(_ATTEMPTS):
            done = subprocess.run([*command, *options], env=environment, capture_output=True)
            if not done.returncode:
                return
        raise DumpFailed(done.stderr.decode(errors="replace").strip())

    def contents_to_load(self, file: Path) -> bytes:
        """Its table of contents, without the comments that only a superuser may make."""
        done = subprocess.run([self.folder / "pg_restore", "--list", file], capture_output=True)
        if done.returncode:
            raise DumpFailed(done.stderr.decode(errors="replace").strip())
        return re.sub(rb"(?m)^.* COMMENT - (EXTENSION|SCHEMA public) .*$", b"", done.stdout)

    def load(self, parameters: dict[str, Any], file: Path, search_path: str, *options: str) -> None:
        """All or nothing: the script's own last statement commits it."""
        address, environment = _connecting(parameters)
        read = [str(self.folder / "pg_restore"), "--single-transaction", "--file=-", *_OURS_ALONE]
        run = [str(self.folder / "psql"), *address, "--no-psqlrc", "--set=ON_ERROR_STOP=1"]
        with TemporaryFile("w+", errors="replace") as errors:
            reader = subprocess.Popen(
                [*read, *options, file], stdout=subprocess.PIPE, stderr=errors
            )
            runner = subprocess.Popen(
                run,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                env=environment,
            )
            assert reader.stdout and runner.stdin
            with suppress(BrokenPipeError), reader, runner:  # psql has said why it left
                _copy_script(reader.stdout, runner.stdin, search_path)
            if runner.wait() or reader.wait():
                errors.seek(0)
                raise DumpFailed(errors.read().strip())


def _copy_script(script: IO[bytes], target: IO[bytes], search_path: str) -> None:
    """Mends its opening. A state login may not call set_config, and PostgreSQL 16 has no
    transaction_timeout."""
    for line in script:
        if line.startswith(b"SELECT pg_catalog.set_config('search_path'"):
            target.write(f"SET search_path = {search_path};\n".encode())
            break
        if not line.startswith(b"SET transaction_timeout"):
            target.write(line)
    shutil.copyfileobj(script, target)


def _connecting(parameters: dict[str, Any]) -> tuple[list[str], dict[str, str]]:
    """The password goes in the environment, since anyone can read a command line."""
    public = {name: value for name, value in parameters.items() if name != "password"}
    secret = {"PGPASSWORD": parameters["password"]} if parameters.get("password") else {}
    return [f"--dbname={make_conninfo(**public)}", "--no-password"], {**os.environ, **secret}
