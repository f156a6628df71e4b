"""`…/used-by`, under each kind of row that agents share."""

from typing import Any

from django.urls import URLPattern, re_path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.models import Agent, Prompt, Skill
from agents.services.uses import uses_of
from core.api.access import caller_of
from core.errors import NotFound
from knowledge.catalog.models import Source
from knowledge.state.models import Namespace
from providers.models import LanguageModel, ModelConfig
from providers.tools.models import Server

BY_ID, BY_NAME = r"(?P<id>[0-9]{1,18})", r"(?P<name>[^/\x00]+)"
COLLECTIONS = [
    ("model-configs", BY_ID, ModelConfig),
    ("models", BY_ID, LanguageModel),
    ("prompts", BY_ID, Prompt),
    ("servers", BY_NAME, Server),
    ("skills", BY_NAME, Skill),
    ("agents", BY_NAME, Agent),
    ("namespaces", BY_NAME, Namespace),
    ("sources", BY_NAME, Source),
]


class UsedBy(BaseModel):
    agents: list[str]
    others: int = Field(description="Those that you may not see, and any past the first hundred.")


class UsedByView(APIView):
    kind: Any = None
    metadata_class = None

    @extend_schema(responses=UsedBy)
    def get(self, request: Request, **lookup: str) -> Response:
        """The agents that use it, in their drafts or in their published revisions."""
        caller = caller_of(request)
        if (row := self.kind.objects.visible_to(caller).filter(**lookup).first()) is None:
            (asked,) = lookup.values()
            raise NotFound(f"There is no {self.kind._meta.verbose_name} “{asked}”.")
        caller.require_staff("see what agents are made of")
        uses = uses_of(caller, row)
        return Response({"agents": [use.name for use in uses.agents], "others": uses.others})


def used_by_routes() -> list[URLPattern]:
    return [
        re_path(f"^{collection}/{lookup}/used-by$", UsedByView.as_view(kind=kind))
        for collection, lookup, kind in COLLECTIONS
    ]
