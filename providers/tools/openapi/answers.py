"""An HTTP response as a tool's result. Binary content becomes a short marker."""

import httpx2

from providers.tools.openapi.operation import essence
from providers.tools.tool import Mishap, Output

MAX_ANSWER_BYTES = 16 * 2**20
MAX_LABEL_CHARS = 100

_BINARY = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_TEXT = ("json", "xml", "yaml")


async def as_output(response: httpx2.Response) -> Output:
    content = await _content(response)
    status = f"HTTP {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
    if not response.is_success:
        mishap = Mishap.of_status(response.status_code)
        return Output(f"{status.strip()}\n{content}".strip(), is_error=True, mishap=mishap)
    return Output(content or f"[{status.strip()}, with no content]")


async def _content(response: httpx2.Response) -> str:
    kind = essence(response.headers.get("Content-Type", ""))
    marker = f"[binary content not shown: {kind[:MAX_LABEL_CHARS] or 'unknown type'}]"
    if kind.startswith(_BINARY):
        return marker  # and is not downloaded
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > MAX_ANSWER_BYTES:
            return f"[content not shown: it is larger than {MAX_ANSWER_BYTES >> 20} MiB]"
    is_text = kind.startswith("text/") or kind.endswith(_TEXT)
    try:
        content = body.decode(response.encoding or "utf-8", "replace" if is_text else "strict")
    except (UnicodeError, LookupError):
        return marker
    return content if is_text or "\0" not in content else marker
