"""The address that people use, and what follows from it."""

from django.core.exceptions import ImproperlyConfigured

from agentconsole import variables
from agentconsole.settings.environment import items, text, whole_number
from agentconsole.settings.keys import MASTER_KEY
from core.cross_origin import parse_origins
from core.public_address import PublicAddress
from core.vault.keys import derive_key

PUBLIC_URL = text(variables.URL).rstrip("/")
try:
    PUBLIC_ADDRESS = _public = PublicAddress.parse(PUBLIC_URL) if PUBLIC_URL else None
except ValueError as _error:
    raise ImproperlyConfigured(
        f"AGENTCONSOLE_URL is not an address such as https://agents.example.org: {_error}."
    ) from None

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *([_public.name] if _public else [])]
CSRF_TRUSTED_ORIGINS = [_public.origin] if _public else []
CORS_ORIGINS = parse_origins(items(variables.CORS_ORIGINS))
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = bool(_public and _public.scheme == "https")
# Browsers share cookies between ports, and two homes may run side by side.
SESSION_COOKIE_NAME = f"agentconsole_{derive_key(MASTER_KEY or b'', 'cookie name').hex()[:8]}"
SECURE_HSTS_SECONDS = whole_number(variables.HSTS_SECONDS)
