"""AGENTCONSOLE_URL, which stands in for forwarded headers: any client could send those."""

from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class PublicAddress:
    scheme: str
    name: str
    port: int

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises ValueError."""
        parts = urlsplit(url)
        name = parts.hostname
        if parts.scheme not in _DEFAULT_PORTS or not name or not name.isascii():
            raise ValueError("it needs http:// or https://, and a host name in ASCII")
        port = parts.port or _DEFAULT_PORTS[parts.scheme]
        return cls(parts.scheme, f"[{name}]" if ":" in name else name, port)

    @property
    def host(self) -> str:
        """As a browser writes it."""
        is_default = self.port == _DEFAULT_PORTS[self.scheme]
        return self.name if is_default else f"{self.name}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"


def served_at(address: PublicAddress | None, application: Any) -> Any:
    """Wraps an ASGI application, so that a request for that host has its scheme and port too.

    Other requests, such as a health check on loopback, keep their own.
    """
    # Some proxies drop the port, and some spell out the default one.
    hosts = {address.name, f"{address.name}:{address.port}"} if address else set()

    async def readdressed(scope: Any, receive: Any, send: Any) -> None:
        scope = {**scope, "root_path": ""}  # Daphne takes one from any client's Daphne-Root-Path
        if address and _host_of(scope) in hosts:
            others = [(name, value) for name, value in scope["headers"] if name != b"host"]
            scope["headers"] = [(b"host", address.host.encode()), *others]
            if scope["type"] == "http":
                scope["scheme"] = address.scheme
        await application(scope, receive, send)

    return readdressed


def _host_of(scope: Any) -> str:
    asked = (value for name, value in scope["headers"] if name == b"host")
    return b",".join(asked).decode("latin-1").lower()
