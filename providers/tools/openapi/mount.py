"""An OpenAPI server's operations, as tools for one run."""

import asyncio
from functools import partial

import httpx2

from core.errors import Invalid
from providers.messages import Json
from providers.tools.binding import ServerBinding
from providers.tools.credentials import client_for
from providers.tools.mounts import ServerUnavailable
from providers.tools.openapi.answers import as_output
from providers.tools.openapi.fetching import MAX_DOCUMENT_BYTES, fetch_operations
from providers.tools.openapi.operation import Operation, Place, header_key
from providers.tools.openapi.request import base_for, base_path_for, build_request
from providers.tools.tool import CallContext, Mishap, Output, Tool


class OpenApiMount:
    """Starts to fetch the document at once, beside the run's other servers."""

    def __init__(self, binding: ServerBinding) -> None:
        self._binding = binding
        self._own_headers = set(map(header_key, binding.credentials.headers))
        # The timeout is a backstop: whoever waits gives up first.
        self._http = client_for(
            binding, max_bytes=MAX_DOCUMENT_BYTES, timeout=2 * binding.timeout_seconds + 10
        )
        self._listing = asyncio.create_task(self._list(), name=f"openapi {binding.name}")

    async def tools(self) -> list[Tool]:
        try:
            return await self._listing
        except Invalid as error:
            raise ServerUnavailable(self._binding.name, error.message) from None

    def close(self) -> asyncio.Future[None]:
        self._listing.cancel()
        return asyncio.ensure_future(self._ended())

    async def _ended(self) -> None:
        await asyncio.gather(self._listing, self._http.aclose(), return_exceptions=True)

    async def _list(self) -> list[Tool]:
        operations, source = await fetch_operations(self._http, self._binding.url)
        one_for_each = {operation.servers: operation for operation in operations}
        bases = {key: base_path_for(each, source) for key, each in one_for_each.items()}
        return [
            Tool(
                name=operation.name,
                description=operation.description,
                input_schema=_without(self._settled(operation), operation.input_schema),
                run=partial(self._call, operation, source),
                server=self._binding.name,
                read_only=operation.is_read_only,
                target=f"{operation.method} {bases[operation.servers].rstrip('/')}{operation.path}",
            )
            for operation in operations
        ]

    def _settled(self, operation: Operation) -> set[str]:
        """The arguments for headers that an admin has set, which are not a model's to give."""
        if not self._own_headers:
            return set()
        return {
            name
            for name, slot in operation.slots.items()
            if slot.place is Place.HEADER and header_key(slot.name) in self._own_headers
        }

    async def _call(
        self, operation: Operation, source: httpx2.URL, arguments: Json, context: CallContext
    ) -> Output:
        base = self._binding.base_url or base_for(operation, source)
        settled = self._settled(operation)
        arguments = {name: value for name, value in arguments.items() if name not in settled}
        request = build_request(self._http, base, operation, arguments)
        try:
            response = await self._http.send(request, stream=True)
            try:
                return await as_output(response)
            finally:
                await response.aclose()
        except httpx2.RequestError as error:  # the outbound client's messages name no address
            is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            is_harmless = is_unsent or operation.is_read_only
            doubt = "" if is_harmless else " The call may still have taken effect."
            failure = f"The call to the server “{self._binding.name}” failed. {error}{doubt}"
            mishap = Mishap.NOT_TAKEN if is_unsent else Mishap.UNANSWERED
            return Output(failure, is_error=True, mishap=mishap)


def _without(names: set[str], schema: Json) -> Json:
    if not names:
        return schema
    return {
        **{key: value for key, value in schema.items() if key != "additionalProperties"},
        "properties": {key: each for key, each in schema["properties"].items() if key not in names},
        "required": [name for name in schema.get("required", ()) if name not in names],
    }
