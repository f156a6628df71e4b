from django.apps import AppConfig


class TracingConfig(AppConfig):
    name = "core.tracing"

    def ready(self) -> None:
        from core.tracing import spans
        from core.tracing.courier import courier

        spans.takers.append(courier.take)
