"""Turns a request into a Caller, the same way at every door."""

from importlib import import_module

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware
from django.utils import timezone

from core.accounts.caller import Caller, TokenLimits
from core.accounts.models import Membership, Token, User
from core.accounts.models.credentials import digest_of
from core.accounts.profile import Profile
from core.errors import Forbidden, Unauthenticated
from core.statements import CompiledQuery, Slot

# A key of the ASGI scope, which only a command that serves itself can set.
LOCAL_CALLER = "agentconsole.caller"


def authenticate(request: HttpRequest, *, for_metrics: bool = False) -> Caller:
    """By bearer token, else by the browser's session and its CSRF token."""
    if local := getattr(request, "scope", {}).get(LOCAL_CALLER):
        return local
    if header := request.headers.get("Authorization"):
        scheme, _, token = header.partition(" ")
        if scheme.lower() == "bearer" and (
            caller := _caller_with_token(token.strip(), for_metrics)
        ):
            return caller
        raise Unauthenticated("The token is not valid. Send `Authorization: Bearer TOKEN`.")
    caller = caller_with_session(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    if caller is None:
        raise Unauthenticated("Sign in, or send `Authorization: Bearer TOKEN`.")
    if _CsrfCheck.fails(request):
        raise Forbidden("The CSRF token is missing or wrong. Reload the page.", code="csrf")
    return caller


def caller_with_session(session_key: str | None) -> Caller | None:
    """Read afresh, so that an open socket loses its rights when its person does."""
    holder = HttpRequest()
    holder.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = get_user(holder)
    return user.caller if isinstance(user, User) else None


_memberships = Membership.objects.filter(user_id=OuterRef("user_id"))
# Once a minute at most and never waiting for a lock, so that a busy token's requests do not queue.
_NOTE_USE = """
    UPDATE accounts_token SET last_used_at = now() WHERE id = (
        SELECT token.id FROM accounts_token token JOIN accounts_user holder ON holder.id = user_id
        WHERE digest = %s AND holder.is_active AND coalesce(expires_at > now(), true)
            AND coalesce(last_used_at < now() - interval '1 minute', true)
        FOR NO KEY UPDATE OF token SKIP LOCKED)
"""
_holder = CompiledQuery(
    Token.objects.filter(digest=Slot("digest"), user__is_active=True).values_list(
        *("id", "user_id", "user__username", "user__role"),
        ArraySubquery(_memberships.values("organization_id")),
        "user__full_name",
        ArraySubquery(_memberships.order_by("organization__name").values("organization__name")),
        *("user__locale", "user__timezone"),
        *("metrics_only", "read_only", "agent_ids", "expires_at"),
    ),
    alongside=(_NOTE_USE, [Slot("digest")]),
)


def _caller_with_token(token: str, for_metrics: bool) -> Caller | None:
    holder = _holder.first(digest=digest_of(token))
    if holder is None:
        return None
    token_id, user_id, username, role, ids, full_name, organizations, locale, zone, *rest = holder
    metrics_only, limits = rest[0], TokenLimits.of(*rest[1:])
    if limits.expires_at and limits.expires_at <= timezone.now():
        raise Unauthenticated("The token has expired. Make another.", code="token_expired")
    if metrics_only and not for_metrics:
        raise Forbidden("This token may only read the metrics.", code="token_limited")
    profile = Profile(full_name, tuple(organizations), locale, zone)
    return Caller(user_id, username, role, frozenset(ids), token_id, profile, limits)


class _CsrfCheck(CsrfViewMiddleware):
    def _reject(self, request: HttpRequest, reason: str) -> HttpResponse:
        return HttpResponse(status=403)

    @classmethod
    def fails(cls, request: HttpRequest) -> bool:
        check = cls(lambda _: HttpResponse())
        check.process_request(request)
        return check.process_view(request, HttpResponse, (), {}) is not None
