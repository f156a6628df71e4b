"""Reads AGENTCONSOLE_SMTP_URL. The settings import this, so it imports no models."""

from dataclasses import dataclass, field
from email.utils import parseaddr
from urllib.parse import unquote, urlsplit

_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}


@dataclass(frozen=True, slots=True)
class MailServer:
    scheme: str = "smtp"
    host: str = ""  # empty if mail is not set up
    port: int = 25
    user: str = ""
    password: str = field(default="", repr=False)


def parse_mail_server(url: str, sender: str) -> MailServer:
    """Raises a ValueError that never repeats the URL, which may hold a password."""
    if not url.strip():
        return MailServer()
    try:
        parts = urlsplit(url.strip())
        port = parts.port or _PORTS[parts.scheme]
        is_usable = parts.scheme in _PORTS and not (parts.path.strip("/") or parts.query)
    except (KeyError, ValueError):
        is_usable = False
    if not (is_usable and parts.hostname):
        raise ValueError(
            "AGENTCONSOLE_SMTP_URL must look like smtp+tls://user:password@host:587, starting with "
            "smtp, smtp+tls or smtp+ssl. Percent-encode any / ? or # in the password."
        )
    if "@" not in parseaddr(sender)[1] or not sender.isprintable():
        raise ValueError("AGENTCONSOLE_MAIL_FROM must name the address that mail comes from.")
    user, password = unquote(parts.username or ""), unquote(parts.password or "")
    return MailServer(parts.scheme, parts.hostname, port, user, password)
