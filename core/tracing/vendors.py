"""What differs between backends: the address, the headers, and the attributes that each reads."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db import models

from core.tracing import dialects

if TYPE_CHECKING:
    from core.tracing.models import Backend

Headers = dict[str, str]


class BackendKind(models.TextChoices):
    OTLP = "otlp", "OTLP"
    LANGFUSE = "langfuse", "Langfuse"
    PHOENIX = "phoenix", "Phoenix"
    LANGSMITH = "langsmith", "LangSmith"
    BRAINTRUST = "braintrust", "Braintrust"
    ARIZE = "arize", "Arize"


@dataclass(frozen=True, slots=True)
class Vendor:
    headers: Callable[["Backend", str], Headers]  # given the key
    home: str = ""  # empty if people host it themselves, and then it may have no key
    path: str = "/v1/traces"
    needs: str = ""  # a field of the row that it cannot do without
    dialect: dialects.Dialect | None = None  # what it reads besides the GenAI conventions


def _bearer(backend: "Backend", key: str) -> Headers:
    return {"Authorization": f"Bearer {key}"}


def _otlp(backend: "Backend", key: str) -> Headers:
    return {backend.key_header: key} if backend.key_header else _bearer(backend, key)


def _langfuse(backend: "Backend", key: str) -> Headers:
    pair = b64encode(f"{backend.public_key}:{key}".encode()).decode()
    return {"Authorization": f"Basic {pair}", "x-langfuse-ingestion-version": "4"}


def _langsmith(backend: "Backend", key: str) -> Headers:
    return {"x-api-key": key, "Langsmith-Project": backend.project}


def _braintrust(backend: "Backend", key: str) -> Headers:
    return {**_bearer(backend, key), "x-bt-parent": f"project_name:{backend.project}"}


def _arize(backend: "Backend", key: str) -> Headers:
    return {"authorization": key, "arize-space-id": backend.space_id}


VENDORS: dict[str, Vendor] = {
    BackendKind.OTLP: Vendor(_otlp, needs="url"),
    BackendKind.PHOENIX: Vendor(_bearer, needs="url", dialect=dialects.openinference),
    BackendKind.LANGFUSE: Vendor(
        _langfuse,
        "https://cloud.langfuse.com",
        "/api/public/otel/v1/traces",
        needs="public_key",
        dialect=dialects.langfuse,
    ),
    BackendKind.LANGSMITH: Vendor(_langsmith, "https://api.smith.langchain.com", "/otel/v1/traces"),
    BackendKind.BRAINTRUST: Vendor(_braintrust, "https://api.braintrust.dev", "/otel/v1/traces"),
    BackendKind.ARIZE: Vendor(
        _arize, "https://otlp.arize.com", needs="space_id", dialect=dialects.openinference
    ),
}
