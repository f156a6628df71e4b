"""The slow imports of a model call, which a web server does before it listens."""

from collections.abc import Iterable
from importlib import import_module

from providers.wire import wire_of


def preload(kinds: Iterable[str]) -> None:
    """The SDK of any other kind of provider is loaded by its first call, in a thread."""
    for module in ("genai_prices.data", "core.outbound.transport"):
        import_module(module)
    for kind in kinds:
        wire_of(kind).sdk_class.load()
