"""`If-Match`, for the writes that would undo or publish an edit that the caller has not seen."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.utils.http import parse_etags
from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request

from agents.models import Agent
from agents.services.conflicts import only_if_unchanged
from core.api.views import Rows
from core.writes import configuring

IF_MATCH = OpenApiParameter(
    "If-Match",
    location=OpenApiParameter.HEADER,
    description="The ETag that you read. If the agent has changed since: 409 `edit_conflict`.",
)


def expected_tags(request: Request) -> list[str]:
    header = request.headers.get("If-Match")
    tags = [] if header is None else parse_etags(header) or [header]
    # A proxy that compresses marks the tag as weak.
    return [tag.removeprefix("W/").strip('"') for tag in tags]


@contextmanager
def agent_as_read(view: Rows[Agent]) -> Iterator[Agent]:
    """The route's agent, to write. The write is undone if it has changed since it was read."""
    with configuring(view.caller):
        agent = view.get_writable_object()
        with only_if_unchanged(agent, expected_tags(view.request)):
            yield agent
