"""Sends a request, and says what its answer or its failure means for the step."""

from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2
from django.utils import timezone
from django.utils.text import Truncator

from agents.workflows.expressions.templates import as_text
from agents.workflows.kinds import InDoubt, Passing, StepFailed
from agents.workflows.steps.http.request import READING
from core import outbound
from core.allowance import Allowance
from core.errors import Invalid
from core.parsing import parse_json
from core.text import storable

PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)
# A gateway says these without knowing what the server behind it did.
GATEWAY_STATUSES = (502, 504)
QUOTED_CHARACTERS = 500
MAX_ANSWER_BYTES = 16 << 20
MAX_ANSWER_VALUES = 2_500_000


async def send(request: httpx2.Request, *, allow_private: bool, seconds: float) -> httpx2.Response:
    only_reads = request.method in READING
    try:
        async with outbound.client(
            allow_private=allow_private, max_bytes=MAX_ANSWER_BYTES, timeout=seconds
        ) as http:
            request.extensions["timeout"] = http.timeout.as_dict() | {"read": None}
            # Following would turn a POST into a GET, and report that as its success.
            return await http.send(request, follow_redirects=only_reads)
    except outbound.Refused as error:
        raise StepFailed(str(error), code="http_refused") from None
    except (httpx2.TooManyRedirects, httpx2.RemoteProtocolError, httpx2.InvalidURL):
        # Their own words may quote a Location, and so an echoed secret.
        said = "The server's answer is not valid HTTP, or its redirects lead nowhere."
        raise (StepFailed(said, code="http_failed") if only_reads else InDoubt(said)) from None
    except httpx2.TransportError as error:
        if only_reads or isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
            raise Passing(str(error), code="http_unreachable") from None
        raise InDoubt(f"{error} The request may have taken effect.") from None


def answer_of(response: httpx2.Response) -> dict[str, Any]:
    body: Any = storable(response.text)
    if "json" in response.headers.get("Content-Type", "json").lower():
        with suppress(Invalid):
            allowance = Allowance(MAX_ANSWER_BYTES, MAX_ANSWER_VALUES)
            body = parse_json(body.removeprefix("\ufeff"), allowance=allowance)
    headers = {name: value for name, value in response.headers.items() if name != "set-cookie"}
    return {"status": response.status_code, "headers": headers, "body": body}


def require_success(method: str, answer: dict[str, Any]) -> None:
    status, headers = answer["status"], answer["headers"]
    # With a 303, a server says that it has done the work, and where the outcome is.
    if httpx2.codes.is_success(status) or status in (303, 304):
        return
    quoted = headers.get("location", "") if status < 400 else as_text(answer["body"])
    said = f"The server answered {status}. {Truncator(quoted).chars(QUOTED_CHARACTERS)}".strip()
    if status in GATEWAY_STATUSES and method not in READING:
        raise InDoubt(f"The request may have taken effect. {said}")
    if status not in PASSING_STATUSES:
        raise StepFailed(said, code="http_status")
    failure = Passing(said, code="http_status")
    failure.retry_after_seconds = _seconds_in(headers.get("retry-after", ""))
    raise failure


def _seconds_in(retry_after: str) -> float | None:
    if retry_after.isdecimal() and len(retry_after) < 9:
        return int(retry_after)
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(retry_after)
        return max(
            0, (moment.replace(tzinfo=moment.tzinfo or UTC) - timezone.now()).total_seconds()
        )
    return None
