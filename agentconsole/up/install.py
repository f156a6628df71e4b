"""Installs PostgreSQL, pgvector and Redis from conda-forge, once for all of a user's homes."""

import asyncio
import fcntl
import hashlib
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from agentconsole.home import cache_folder
from agentconsole.up.errors import CannotStart

# A data folder can be read only by the major version of PostgreSQL that wrote it.
PACKAGES = ("postgresql 18.*", "pgvector 0.8.*", "redis-server 8.*")
_MARKER = ".installed"


def installed_programs() -> Path:
    """The folder that holds the programs, which are first installed if need be."""
    edition = hashlib.sha256(" ".join(PACKAGES).encode()).hexdigest()[:8]
    prefix = cache_folder() / f"services-{edition}"
    if not (prefix / _MARKER).exists():
        print("Installing PostgreSQL, pgvector and Redis from conda-forge")
        # The installer can abort while Python exits, its work done: so it gets a process of its
        # own, and the marker is believed rather than the exit status.
        subprocess.run([sys.executable, "-m", __name__, prefix], umask=0o022)
        if not (prefix / _MARKER).exists():
            raise CannotStart(
                "PostgreSQL and Redis could not be installed. Check the connection to "
                "conda.anaconda.org, or set DATABASE_URL and REDIS_URL to servers of your own."
            )
    return prefix / "bin"


def _install_once(prefix: Path) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with prefix.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / _MARKER).exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
            asyncio.run(_download(prefix, Path(downloads)))
        (prefix / _MARKER).touch()


async def _download(prefix: Path, downloads: Path) -> None:
    import rattler  # here, so that the long-lived supervisor never loads it

    records = await rattler.solve(
        ["conda-forge"],
        PACKAGES,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages")


if __name__ == "__main__":
    try:
        _install_once(Path(sys.argv[1]))
    except Exception as error:  # rattler's errors share no base class
        sys.exit(str(error))
