import sys
from importlib import import_module

from django.apps import AppConfig


class TracingConfig(AppConfig):
    name = "core.tracing"

    def ready(self) -> None:
        from core.tracing import spans
        from core.tracing.courier import courier

        spans.takers.append(courier.take)


def _import_redis_without_the_sdk() -> None:
    """Finding the SDK installed, redis-py would load it in each process, for metrics left off."""
    metrics = "opentelemetry.sdk.metrics"
    if metrics not in sys.modules:
        sys.modules[metrics] = None  # type: ignore[assignment]
        try:
            import_module("redis")
        finally:
            del sys.modules[metrics]


_import_redis_without_the_sdk()  # now, before any app's models do
