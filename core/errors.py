"""The errors that people are shown. Each door translates them once."""

from typing import Any


class AppError(Exception):
    """A failure with a stable code, and a message that says what to fix and holds no secret."""

    status = 500
    code = "internal_error"

    def __init__(self, message: str, *, code: str | None = None, field: str | None = None) -> None:
        self.reason = message
        self.field = field
        self.message = f"{field}: {message}" if field else message
        self.code = code or self.code
        super().__init__(self.message)

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code, "message": self.message}


class Invalid(AppError):
    status = 400
    code = "invalid"


class Unauthenticated(AppError):
    status = 401
    code = "unauthenticated"


class Forbidden(AppError):
    status = 403
    code = "forbidden"


class NotFound(AppError):
    """Also what a caller is told about a thing that they may not see."""

    status = 404
    code = "not_found"


class NotAllowed(AppError):
    status = 405
    code = "method_not_allowed"


class Conflict(AppError):
    status = 409
    code = "conflict"


class TooLarge(AppError):
    status = 413
    code = "too_large"


class RateLimited(AppError):
    status = 429
    code = "rate_limit_exceeded"

    def __init__(self, message: str, retry_after_seconds: int) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds


class StorageUnavailable(OSError):
    """Not an AppError, which would fail a step: work meets it as it would a failing disk."""
