"""What a server is sent, to know who calls: a token, headers, or the tokens of OAuth."""

from providers.tools.credentials.signing import Credentials, client_for

__all__ = ["Credentials", "client_for"]
