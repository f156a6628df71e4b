"""The routes that add or remove one of an agent's links, and leave the others alone."""

from typing import Any, ClassVar, Literal

from django.urls import URLPattern, path
from drf_spectacular.drainage import isolate_view_method
from drf_spectacular.utils import (
    OpenApiParameter,
    extend_schema,
    extend_schema_serializer,
    extend_schema_view,
)
from pydantic import AliasChoices, Field, create_model
from rest_framework import status, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from agents.document import Keys
from agents.models import Agent
from agents.services import linking
from core.accounts.caller import Caller
from core.api.access import caller_of
from core.errors import Invalid, NotFound
from core.parsing import parse_as
from core.text import storable
from core.writes import configuring
from knowledge.scopes import clean_scope
from providers.messages import Json


def _named(*spellings: str) -> Any:
    return Field(validation_alias=AliasChoices(*spellings))


class ServerLink(Keys):
    server: str = _named("server", "name")
    tools: list[str] | None = Field(None, description="Null: all of them. Empty: none.")
    approve: list[str] = Field([], description="The tools whose calls wait for approval.")
    approvers: str | None = Field(None, description="An organization. Null: the caller.")


class SkillLink(Keys):
    name: str = _named("name", "skill")
    load: Literal["always", "match", "on_request"] = "always"


class SubAgentLink(Keys):
    agent: str = _named("agent", "name", "sub_agent")


class ScopeLink(Keys):
    scope: str = _named("scope", "path")


class Links(viewsets.ViewSet):
    metadata_class = None
    links: ClassVar[linking.LinkList]
    shape: ClassVar[type[Keys]]

    @property
    def caller(self) -> Caller:
        return caller_of(self.request)

    def list(self, request: Request, name: str) -> Response:
        """All of them, in order."""
        return Response({"results": [*self.links.of(self._agent()).values()], "next": None})

    def create(self, request: Request, name: str) -> Response:
        """Adds one at the end, or changes the one that is there."""
        sent = request.data
        with configuring(self.caller, request.query_params.get("reason", "")):
            link, is_new = self.links.add(self.caller, self._agent(), self.parsed(sent))
        return Response(link, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    def remove(self, request: Request, name: str) -> Response:
        """Removes the one that the body or a query parameter names, as a POST would."""
        query = {key: storable(value) for key, value in request.query_params.dict().items()}
        query.pop("reason", None)
        if query and request.data:
            raise Invalid("Name the link in the body or in the query, not in both.")
        return self._remove(request.data or query)

    def destroy(self, request: Request, name: str, target: str) -> Response:
        """Removes it."""
        return self._remove({self.links.named_by: storable(target)})

    def parsed(self, sent: Any) -> Json:
        return parse_as(self.shape, sent).given()

    def _remove(self, sent: Any) -> Response:
        with configuring(self.caller, self.request.query_params.get("reason", "")):
            self.links.remove(self.caller, self._agent(), self.parsed(sent)[self.links.named_by])
        return Response(status=status.HTTP_204_NO_CONTENT)

    def _agent(self) -> Agent:
        name = storable(self.kwargs["name"])
        if (agent := Agent.objects.visible_to(self.caller).filter(name=name).first()) is None:
            raise NotFound(f"There is no agent “{name}”.")
        agent.require_editor(self.caller)
        return agent


class ServerLinks(Links):
    links, shape = linking.SERVERS, ServerLink


class SkillLinks(Links):
    links, shape = linking.SKILLS, SkillLink


class SubAgentLinks(Links):
    links, shape = linking.SUB_AGENTS, SubAgentLink


class ScopeLinks(Links):
    links, shape = linking.SCOPES, ScopeLink

    def parsed(self, sent: Any) -> Json:
        return {"scope": clean_scope(super().parsed(sent)["scope"], "scope")}


def _routes(word: str, view: type[Links]) -> list[URLPattern]:
    shape: Any = view.shape
    page = create_model(f"{shape.__name__}s", results=(list[shape], ...), next=(None, ...))
    extend_schema_serializer(many=False)(page)  # or a `list` action is said to give an array
    stem, key = f"agents_{word.replace('-', '_')}", view.links.named_by
    # `name` is taken by the agent in the path.
    named = OpenApiParameter(view.links.noun if key == "name" else key, str)
    # extend_schema_view knows only the usual actions.
    removal = extend_schema(f"{stem}_remove", parameters=[named], responses={204: None})
    view.remove = removal(isolate_view_method(view, "remove"))  # type: ignore[method-assign]
    extend_schema_view(
        list=extend_schema(operation_id=f"{stem}_list", responses=page),
        create=extend_schema(request=shape, responses={200: shape, 201: shape}),
        destroy=extend_schema(responses={204: None}),
    )(view)
    whole = view.as_view({"get": "list", "post": "create", "delete": "remove"})
    return [
        path(f"agents/<str:name>/{word}", whole),
        path(f"agents/<str:name>/{word}/<path:target>", view.as_view({"delete": "destroy"})),
    ]


urlpatterns = [
    *_routes("servers", ServerLinks),
    *_routes("skills", SkillLinks),
    *_routes("sub-agents", SubAgentLinks),
    *_routes("scopes", ScopeLinks),
]
