"""Where settings are read from."""

from pathlib import Path

import django_stubs_ext
import environ

from agentconsole.home import Home

django_stubs_ext.monkeypatch()

env = environ.FileAwareEnv()
home = Home.from_environment()
PACKAGE_DIR = Path(__file__).resolve().parents[1]
