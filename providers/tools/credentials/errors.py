from core.errors import AppError


class AuthorizationFailed(AppError):
    """Members read this, so it holds no address, no token and no words of a server's."""

    status = 502
    code = "authorization_failed"


class GrantEnded(AuthorizationFailed):
    """The tokens are of no more use, and only connecting again gets new ones."""


class NotConnected(AppError):
    """Chat finds the server's name in these words, to offer its Connect button."""

    status = 409
    code = "not_connected"

    def __init__(self, server: str) -> None:
        super().__init__(f"To use the server “{server}”, connect your account to it.")


class NeedsMoreAccess(NotConnected):
    def __init__(self, server: str) -> None:
        message = f"To give the server “{server}” the further access that it needs, connect again."
        AppError.__init__(self, message)
