"""Why a provider gave no answer, in words that say what to do about it."""

import json
import re
from typing import Any

from core.errors import AppError
from core.text import storable
from providers.calls import Connection

MAX_QUOTED_CHARACTERS = 400

_NO_CREDIT = re.compile(
    "insufficient_quota|billing_error|billing_not_active|billing_hard_limit|credit_balance"
    "|spend_limit_exceeded|credit balance is too low|specified API usage limits"
)
_BAD_KEY = re.compile("authentication_error|permission_error|invalid_api_key|API key not valid")
_TOO_LONG = re.compile(
    r"context.?(length|window).?exceed|exceed_context_size|(prompt|input) (is )?too long"
    r"|maximum (context|prompt|allowed input) length|context length (of|is) only"
    r"|exceeds? the (available )?context|exceeds? context (limit|window)|configured context size"
    r"|exceeds the maximum number of tokens|exceeded model token limit|range of input length"
    r"|too large for model with|reduce the length of the messages|tokens \+ `max_new_tokens`"
    r"|(longer|greater) than the (maximum model|(model's )?context) length",
    re.IGNORECASE,
)
_OUR_FAULT = re.compile("invalid|not_found|policy|content_filter|mismatch")
_PASSING_STATUSES = {408, 409, 429}


class ProviderError(AppError):
    """`retryable` says whether the same request might succeed a moment later."""

    def __init__(
        self,
        message: str,
        *,
        code: str,
        status: int = 502,
        retryable: bool = False,
        retry_after_seconds: float | None = None,
        is_rate_limit: bool = False,
    ) -> None:
        super().__init__(message, code=code)
        self.status = status
        self.retryable = retryable
        self.retry_after_seconds = retry_after_seconds
        self.is_rate_limit = is_rate_limit


def unusable_key(connection: Connection) -> ProviderError:
    message = _tell(connection, "has no usable API key. Ask an admin to save one.")
    return ProviderError(message, code="provider_auth", status=424)


def unreachable(connection: Connection, cause: str) -> ProviderError:
    advice = "could not be reached. Check that it is running, or have an admin check its base_url."
    message = _tell(connection, advice, cause, source="Cause")
    return ProviderError(message, code="provider_unavailable", retryable=True)


def not_fetched(connection: Connection, advice: str, cause: str) -> ProviderError:
    message = _tell(connection, advice, cause, source="Cause")
    return ProviderError(message, code="provider_unavailable", retryable=True)


def unusable(connection: Connection, advice: str, cause: str = "") -> ProviderError:
    """The provider is set up in a way that no retry can mend."""
    message = _tell(connection, advice, cause, source="Cause")
    return ProviderError(message, code="provider_rejected")


def unreadable(connection: Connection) -> ProviderError:
    problem = f"did not answer as a provider of kind {connection.kind} does."
    return unusable(connection, f"{problem} Have an admin check its base_url.")


def cut_short(connection: Connection, cause: str = "") -> ProviderError:
    advice = "stopped before the reply was complete. Try again."
    message = _tell(connection, advice, cause, source="Cause")
    return ProviderError(message, code="reply_cut_short", retryable=True)


def reported(
    connection: Connection,
    body: Any,
    status: int | None = None,
    retry_after_seconds: float | None = None,
) -> ProviderError:
    """An error in the provider's own words. One that came inside a stream has no status."""
    error = _unwrapped(body)
    words = _words_of(error)
    labels = f"{error.get('type')} {error.get('code')}"
    signs = f"{labels} {words}"
    if status is None:
        status = _implied_status(error.get("code"), labels)

    if status == 402 or _NO_CREDIT.search(signs):
        advice = "has no quota or credit left. Add some to its account, or choose another model."
        message = _tell(connection, advice, words)
        return ProviderError(message, code="insufficient_quota", status=429)
    if status in (401, 403) or _BAD_KEY.search(signs):
        advice = "refused the API key. Ask an admin to save a valid one."
        return ProviderError(_tell(connection, advice, words), code="provider_auth", status=424)
    if status == 413 or (status != 429 and _TOO_LONG.search(signs)):
        advice = "was sent more than the model can read. Shorten it, or start a new conversation."
        return ProviderError(_tell(connection, advice, words), code="context_too_long")
    if status >= 500 or status in _PASSING_STATUSES:
        trouble = "is limiting the rate of requests" if status == 429 else "is unavailable"
        return ProviderError(
            _tell(connection, f"{trouble}. Try again later.", words),
            code="provider_unavailable",
            retryable=True,
            retry_after_seconds=retry_after_seconds,
            is_rate_limit=status == 429,
        )
    advice = "rejected the request. Check the model's settings."
    if status in (404, 405):
        advice = "rejected the request. Have an admin check its base_url and the model's name."
    return ProviderError(_tell(connection, advice, words), code="provider_rejected")


def _unwrapped(body: Any) -> dict[str, Any]:
    match body:
        case [first, *_]:  # Gemini
            return _unwrapped(first)
        case {"error": dict() | str() as inner}:
            return _unwrapped(inner)
        case dict():
            return body
    return {"message": body}


def _words_of(error: dict[str, Any]) -> str:
    words = error.get("message") or error.get("detail") or ""
    return words if isinstance(words, str) else json.dumps(words, ensure_ascii=False)


def _implied_status(code: Any, labels: str) -> int:
    if re.fullmatch("[45][0-9][0-9]", str(code)):  # OpenRouter, vLLM and llama.cpp
        return int(code)
    if "rate_limit" in labels:
        return 429
    return 400 if _OUR_FAULT.search(labels) else 500


def _tell(connection: Connection, advice: str, quoted: str = "", source: str = "It said") -> str:
    message = f'The provider "{connection.provider}" {advice}'
    quoted = storable(quoted)
    if connection.api_key:  # before the cut, which could leave half of it
        quoted = quoted.replace(connection.api_key, "[key]")
    quoted = " ".join(quoted.split())
    if len(quoted) > MAX_QUOTED_CHARACTERS:
        quoted = quoted[:MAX_QUOTED_CHARACTERS] + "…"
    return f"{message} {source}: {quoted}" if quoted else message
