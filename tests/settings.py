"""The product's own settings, in a private temporary home, so that test runs never meet."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

from core.vault.keys import generate_master_key

gc.set_threshold(50_000)
atexit.register(gc.freeze)  # or leaving would walk all that was loaded

for _name in list(os.environ):
    if _name.startswith("AGENTCONSOLE_TEST_"):
        continue
    if _name in ("DATABASE_URL", "REDIS_URL") or _name.startswith("AGENTCONSOLE_"):
        del os.environ[_name]

# Not under TMPDIR, which PostgreSQL's account may be unable to enter when the tests run as root.
_home = Path(tempfile.mkdtemp(prefix="agentconsole-test-", dir="/tmp"))
atexit.register(shutil.rmtree, _home, ignore_errors=True)
(_home / "master.key").write_text(generate_master_key())
os.environ["AGENTCONSOLE_HOME"] = str(_home)

from agentconsole.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.MD5PasswordHasher"
]  # the real one is slow by design
WHITENOISE_AUTOREFRESH = True  # or each test client would first read every static file's headers
