"""The address that people use, and what follows from it."""

from urllib.parse import urlsplit

from agentconsole.settings.environment import env
from agentconsole.settings.keys import MASTER_KEY
from core.cross_origin import parse_origins
from core.vault.keys import derive_key

PUBLIC_URL = env.str("AGENTCONSOLE_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PUBLIC_URL else []
CORS_ORIGINS = parse_origins(env.list("AGENTCONSOLE_CORS_ORIGINS", default=[]))
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Browsers share cookies between ports, and two homes may run side by side.
SESSION_COOKIE_NAME = f"agentconsole_{derive_key(MASTER_KEY or b'', 'cookie name').hex()[:8]}"
