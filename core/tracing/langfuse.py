"""Langfuse's datasets, experiments and scores, as its public API has them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import httpx2
from asgiref.sync import async_to_sync
from pydantic import BaseModel, Field, ValidationError

from core import outbound
from core.errors import AppError
from core.tracing.destinations import destinations_of
from core.tracing.models import Backend
from core.tracing.spans import Attributes, Content, Span

PAGE_ITEMS = 50  # as its own SDK asks for
ITEM_OPERATION = "experiment-item-run"
_HINTS = {401: " Check its keys.", 403: " Check its keys."}

Answer = TypeVar("Answer", bound=BaseModel)


class BackendFailed(AppError):
    """It never repeats the backend's own words, which may quote the key."""

    status = 502
    code = "backend_failed"

    def __init__(self, backend: Backend, problem: str, *, retryable: bool = False) -> None:
        super().__init__(f"The trace backend {backend} failed. {problem}")
        self.retryable = retryable


class Dataset(BaseModel):
    id: str
    name: str


class Item(BaseModel):
    id: str
    status: str
    input: Any = None
    expected_output: Any = Field(None, alias="expectedOutput")
    metadata: Any = None
    created_at: str = Field("", alias="createdAt")


class _Paging(BaseModel):
    total_pages: int = Field(alias="totalPages")


class _Page(BaseModel):
    data: list[Item]
    meta: _Paging


class _Receipt(BaseModel):
    rejected: int = 0


class Langfuse:
    """Never use it inside a transaction."""

    def __init__(self, backend: Backend) -> None:
        backend.require_datasets()
        self.backend, self._headers = backend, backend.headers()

    def dataset(self, name: str) -> Dataset | None:
        response = self._request("GET", f"v2/datasets/{quote(name, safe='')}")
        return None if response.status_code == 404 else self._read(Dataset, response)

    def items(self, dataset: Dataset) -> Iterator[Item]:
        """Those that are not archived."""
        for number in count(1):
            query = {"datasetName": dataset.name, "page": number, "limit": PAGE_ITEMS}
            page = self._read(_Page, self._request("GET", "dataset-items", params=query))
            yield from (item for item in page.data if item.status != "ARCHIVED")
            if not page.data or number >= page.meta.total_pages:
                return

    def add_experiment_items(self, spans: Sequence[Span]) -> None:
        """An item of an experiment is a span whose attributes say so."""
        from core.tracing import otlp  # it loads the SDK

        destination = replace(destinations_of(self.backend)[0], dialect=_experiment_item)
        try:
            for body in otlp.bodies(destination, spans):
                async_to_sync(otlp.post)(destination, body)
        except otlp.NotDelivered as error:
            raise BackendFailed(self.backend, str(error), retryable=error.retryable) from None

    def add_scores(self, scores: Sequence[Attributes]) -> None:
        """One with the `id` and the `timestamp` of an earlier one replaces it."""
        receipt = self._read(_Receipt, self._request("POST", "scores", json=scores))
        if receipt.rejected:
            raise BackendFailed(self.backend, f"It rejected {receipt.rejected:,} scores.")

    def _request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        async def send() -> httpx2.Response:
            url = f"{self.backend.address}/api/public/{path}"
            async with outbound.client(allow_private=True, headers=self._headers) as http:
                return await http.request(method, url, follow_redirects=False, **options)

        try:
            return async_to_sync(send)()
        except httpx2.HTTPError as error:
            is_passing = not isinstance(error, outbound.Refused)
            raise BackendFailed(self.backend, str(error), retryable=is_passing) from None

    def _read(self, shape: type[Answer], response: httpx2.Response) -> Answer:
        if not response.is_success:
            status = response.status_code
            problem = f"It answered HTTP {status}.{_HINTS.get(status, '')}"
            raise BackendFailed(self.backend, problem, retryable=status == 429 or status >= 500)
        try:
            return shape.model_validate_json(response.content)
        except ValidationError:
            problem = "It did not answer as Langfuse does. Check its address."
            raise BackendFailed(self.backend, problem) from None


def experiment_attributes(
    *, experiment_id: str, name: str, dataset_id: str, item_id: str, span_id: str
) -> Attributes:
    return {
        "langfuse.experiment.id": experiment_id,
        "langfuse.experiment.name": name,
        "langfuse.experiment.dataset.id": dataset_id,
        "langfuse.experiment.item.id": item_id,
        "langfuse.experiment.item.root_observation_id": span_id,
    }


def _experiment_item(span: Span, content: Content) -> Attributes:
    return {
        "gen_ai.operation.name": None,
        "langfuse.observation.type": "span",
        "langfuse.observation.input": content.input or None,
        "langfuse.observation.output": content.output or None,
    }
