"""What a server is sent, to know who calls."""

from typing import TYPE_CHECKING

from core import outbound
from providers.tools.binding import ServerBinding

if TYPE_CHECKING:
    import httpx2


def client_for(binding: ServerBinding, *, max_bytes: int, timeout: float) -> "httpx2.AsyncClient":
    return outbound.client(
        allow_private=True,  # only an admin enters a server's address
        headers={"Authorization": f"Bearer {binding.token}"} if binding.token else None,
        max_bytes=max_bytes,
        timeout=timeout,
    )
