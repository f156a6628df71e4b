from collections.abc import AsyncIterator

from asgiref.sync import sync_to_async
from django.http import StreamingHttpResponse


class Streamed(StreamingHttpResponse):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Django's own reads all the content before it sends any."""
        blocks = iter(self)
        while block := await sync_to_async(lambda: next(blocks, b""))():
            yield block
