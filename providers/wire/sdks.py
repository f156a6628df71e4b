"""Requests through the vendors' SDKs, which are slow to import and so are imported when used.

Bodies go out and come back as plain JSON: the SDKs' typed layer costs more CPU than the rest of a
turn. Nothing is taken from the environment, where a key meant for one host could reach another.
"""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import cached_property, lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import httpx2

from core.outbound import Refused, shared_client
from providers import errors
from providers.calls import Connection
from providers.messages import Json

# A model that reasons can be silent for minutes. The run's own time limit bounds the whole call.
TIMEOUT = httpx2.Timeout(300, connect=10)
LIST_TIMEOUT = httpx2.Timeout(20, connect=10)


class Sdk(ABC):
    package: ClassVar[str]
    module: ClassVar[ModuleType]  # once it is loaded

    def __init__(self, connection: Connection, base_url: str) -> None:
        self.connection, self.base_url = connection, base_url

    @classmethod
    def load(cls) -> None:
        cls.module = import_module(cls.package)

    @abstractmethod
    def make_client(self, **options: Any) -> Any: ...

    @property
    def transport_errors(self) -> tuple[type[Exception], ...]:
        return (self.module.APIConnectionError, httpx2.HTTPError)

    async def get(self, path: str, **query: Any) -> httpx2.Response:
        await self._load_off_the_loop()
        options = {"headers": self._headers, "params": query, "timeout": LIST_TIMEOUT}
        with self._translating():
            return await self._client.get(path, cast_to=httpx2.Response, options=options)

    async def post(self, path: str, body: Json, *, stream: bool = False) -> httpx2.Response:
        await self._load_off_the_loop()
        options = {"headers": self._headers}
        with self._translating():
            return await self._client.post(
                path, cast_to=httpx2.Response, body=body, options=options, stream=stream
            )

    async def _load_off_the_loop(self) -> None:
        if not hasattr(self, "module"):
            await asyncio.to_thread(self.load)

    @cached_property
    def _client(self) -> Any:
        client = self.make_client(
            api_key=self.connection.api_key or "unused",  # given none, an SDK goes looking for one
            base_url=self.base_url,
            http_client=shared_client(allow_private=True),  # only admins enter these addresses
            timeout=TIMEOUT,
            max_retries=0,
        )
        # Both SDKs fill this from *_CUSTOM_HEADERS, and neither has a switch for that.
        client._custom_headers = {}
        return client

    @cached_property
    def _headers(self) -> dict[str, Any]:
        return {} if self.connection.api_key else {"Authorization": self.module.Omit()}

    @contextmanager
    def _translating(self) -> Iterator[None]:
        # `from None`: a provider may echo the key, and a logged traceback would then show it.
        try:
            yield
        except self.module.APIStatusError as error:
            wait = retry_after_seconds(error.response.headers)
            raise errors.reported(self.connection, error.body, error.status_code, wait) from None
        except self.transport_errors as error:
            cause = transport_cause(error)
            if isinstance(cause, Refused):
                advice = "cannot be used. Have an admin check its base_url."
                raise errors.unusable(self.connection, advice, str(cause)) from None
            raise errors.unreachable(self.connection, str(cause)) from None


class OpenAISdk(Sdk):
    package = "openai"

    def make_client(self, **options: Any) -> Any:
        client = self.module.AsyncOpenAI(**options)
        client.organization = client.project = client.admin_api_key = None
        return client


class AnthropicSdk(Sdk):
    package = "anthropic"

    def make_client(self, **options: Any) -> Any:
        return self.module.AsyncAnthropic(**options, open_telemetry=False)


@lru_cache(maxsize=64)
def sdk_for(kind: type[Sdk], connection: Connection, base_url: str) -> Sdk:
    """A new client's first request waits for a thread. Another key or address is another client."""
    return kind(connection, base_url)


def transport_cause(error: BaseException) -> BaseException:
    """What httpx2 raised, whether or not an SDK has wrapped it."""
    return error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error


def retry_after_seconds(headers: httpx2.Headers) -> float | None:
    with suppress(KeyError, ValueError):
        return int(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
