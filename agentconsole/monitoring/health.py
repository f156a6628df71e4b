"""What a load balancer asks. Neither answer needs a token, so neither gives details."""

import contextlib

import redis
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agentconsole.operating.schema import applied_migrations, outstanding, unknown

_REDIS_TIMEOUT_SECONDS = 2


@require_safe
@never_cache
def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"alive": True})


@require_safe
@never_cache
def readyz(request: HttpRequest) -> JsonResponse:
    checks = {"database": False, "migrations": False, "redis": _redis_answers()}
    with contextlib.suppress(DatabaseError, ImproperlyConfigured), connection.wrap_database_errors:
        connection.ensure_connection()
        applied = applied_migrations(connection.connection)
        checks["database"] = True
        checks["migrations"] = not (outstanding(applied) or unknown(applied))
    ready = all(checks.values())
    return JsonResponse({"ready": ready, **checks}, status=200 if ready else 503)


def _redis_answers() -> bool:
    try:
        with redis.from_url(settings.REDIS_URL, socket_timeout=_REDIS_TIMEOUT_SECONDS) as client:
            return bool(client.ping())
    except redis.RedisError:
        return False
