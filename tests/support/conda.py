"""Third-party servers from conda-forge, installed once beside the product's own programs."""

import subprocess
import sys

from agentconsole.home import cache_folder

# In a process of its own, for the reason that `installed_programs` gives.
INSTALL = """
import pathlib, sys
from agentconsole.up import install
install.PACKAGES = sys.argv[2:]
install._install_once(pathlib.Path(sys.argv[1]))
"""


def conda_programs(package, version="*"):
    prefix = cache_folder() / f"test-{package}-{version.strip('.*').replace('.', '_') or 'any'}"
    if not (prefix / ".installed").exists():
        command = [sys.executable, "-c", INSTALL, prefix, f"{package} {version}"]
        done = subprocess.run(command, capture_output=True, text=True, umask=0o022)
        assert (prefix / ".installed").exists(), done.stderr
    return prefix / "bin"
