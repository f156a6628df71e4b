"""Asks an embedding model for vectors, and checks what comes back."""

import asyncio
import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from asgiref.sync import async_to_sync

from core.errors import AppError, Conflict
from providers import gateway
from providers.budget import RunBudget
from providers.calls import Endpoint
from providers.errors import ProviderError
from providers.models import LanguageModel
from providers.probes import PROBE_SECONDS

MAX_DIMENSIONS = 16_000  # what pgvector can store
REST_SECONDS = 20

# The latest outage of each endpoint, so that only the first search to meet one waits for it.
_outages: dict[Endpoint, tuple[float, ProviderError]] = {}


class BadVectors(AppError):
    status = 502
    code = "bad_vectors"


@dataclass(frozen=True, slots=True)
class Embedder:
    name: str
    endpoint: Endpoint
    declared_width: int | None
    stored_width: int | None

    @classmethod
    def of(cls, model: LanguageModel, stored_width: int | None = None) -> Self:
        if not model.enabled:
            raise Conflict(
                f"The embedding model {model} is disabled."
                " An admin can switch it on, under Models.",
                code="model_disabled",
            )
        return cls(str(model), model.endpoint(), model.dimensions, stored_width)

    def require_no_recent_outage(self) -> None:
        until, error = _outages.get(self.endpoint, (0, None))
        if error and time.monotonic() < until:
            raise ProviderError(error.message, code=error.code, retryable=True)

    def note_outage(self, error: ProviderError) -> None:
        if error.retryable:
            _outages[self.endpoint] = (time.monotonic() + REST_SECONDS, error)

    async def embed(
        self, texts: Sequence[str], *, seconds: float, budget: RunBudget
    ) -> list[list[float]]:
        """Vectors of length 1, from one request. Any trouble is an AppError."""
        try:
            async with asyncio.timeout(seconds):
                vectors = await gateway.embed(self.endpoint, texts, budget)
        except TimeoutError:
            message = f"{self.name} did not answer within {seconds:g} seconds."
            late = ProviderError(message, code="provider_unavailable", retryable=True)
            self.note_outage(late)
            raise late from None
        except ProviderError as error:
            self.note_outage(error)
            raise
        _outages.pop(self.endpoint, None)
        return [self._checked(vector, len(vectors[0])) for vector in vectors]

    def probe(self, budget: RunBudget) -> None:
        async_to_sync(self.embed)(["ready"], seconds=PROBE_SECONDS, budget=budget)

    def _checked(self, vector: list[float], first_width: int) -> list[float]:
        widths = {
            "its row says": self.declared_width,
            "its stored vectors have": self.stored_width,
            "its other vectors have": first_width,
            "PostgreSQL holds at most": min(len(vector), MAX_DIMENSIONS),
        }
        for witness, width in widths.items():
            if width not in (None, len(vector)):
                returned = f"{self.name} returned a vector of {len(vector)} dimensions"
                raise BadVectors(f"{returned}, but {witness} {width}.", code="wrong_dimensions")
        length = math.hypot(*vector)
        if not 0 < length < math.inf:
            raise BadVectors(f"{self.name} returned a vector that is all zeros or not numbers.")
        return [number / length for number in vector]
