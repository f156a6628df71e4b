"""Installs the programs that the tests drive, so that no test's time limit covers a download."""

import os
import shutil
import subprocess
import sys

from agentconsole.home import running_as_root
from agentconsole.up.errors import CannotStart
from agentconsole.up.install import installed_programs


def chromium_on_path():
    """The headless shell draws the same pages, and opens one for a third of the work."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


def install_chromium():
    """The one on PATH, else the system's package, else Playwright's own download."""
    if chromium_on_path():
        return
    if _install_system_package() and chromium_on_path():
        return
    if subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"]).returncode:
        sys.exit("The browser tests need Chromium, and it could not be installed. Put one on PATH.")


def _install_system_package():
    if not (running_as_root() and shutil.which("apt-get")):
        return False
    print("Installing Chromium with apt-get")
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}

    def apt(*words):
        return subprocess.run(["apt-get", "-qq", *words], env=environment).returncode == 0

    return apt("update") and any(
        apt("install", "--no-install-recommends", name)
        for name in ("chromium-headless-shell", "chromium")
    )


if __name__ == "__main__":
    try:
        installed_programs()
    except CannotStart as error:
        sys.exit(str(error))
    install_chromium()
