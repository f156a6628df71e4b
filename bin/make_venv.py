"""Makes .venv hold the project and the requirements file named, unless it does already."""

import fcntl
import hashlib
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
UV = "uv==0.13.15"


def make_venv(requirements: str) -> None:
    inputs = sorted({"pyproject.toml", "requirements.txt", requirements})
    contents = [bytes(ROOT), *((ROOT / name).read_bytes() for name in inputs)]
    wanted = hashlib.sha256(b"\0".join(contents)).hexdigest()
    VENV.mkdir(exist_ok=True)
    python, uv, stamp = VENV / "bin/python", VENV / "bin/uv", VENV / f"{requirements}.installed"
    with (VENV / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if python.exists() and stamp.exists() and stamp.read_text() == wanted:
            return
        print("Installing Python packages into .venv", flush=True)
        if not (python.exists() and uv.exists()):
            run(sys.executable, "-m", "venv", "--upgrade", VENV)
            run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", UV)
        # Without a terminal uv draws no bars, and its list of every package would bury the rest.
        quiet = [] if sys.stderr.isatty() else ["--quiet"]
        run(uv, "pip", "install", *quiet, "--python", python, "-r", requirements, "-e", ".")
        stamp.write_text(wanted)


def run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=ROOT).returncode:
        sys.exit("The Python packages could not be installed. The reason is above.")


if __name__ == "__main__":
    try:
        make_venv(sys.argv[1])
    except PermissionError as error:
        sys.exit(f"Cannot write to {error.filename}. Run this from a clone of your own.")
    except KeyboardInterrupt:
        sys.exit(130)
