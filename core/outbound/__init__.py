"""The one way out: every HTTP request that the product makes goes through these clients."""

from core.outbound.addresses import Refused, origin_of
from core.outbound.clients import client, close, shared_client

__all__ = ["Refused", "client", "close", "origin_of", "shared_client"]
