"""The routes of an agent's past: revisions, their differences, publishing and rolling back."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import BaseModel, Field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.api.preconditions import IF_MATCH, agent_as_read
from agents.api.rows import AgentRow
from agents.document import Keys
from agents.history.differences import differences
from agents.history.words import Piece
from agents.models import Agent, Publication, Revision
from agents.services.revisions import find_revision, publish_agent, roll_back_agent, unpublish_agent
from agents.services.skills import withhold_skills
from core.api.serializers import RowSerializer
from core.api.views import Rows
from core.parsing import parse_as

NUMBER = r"[0-9]{1,9}"


class _Authored(RowSerializer[Any]):
    author = serializers.SerializerMethodField(help_text="Null for an edit made with plain SQL.")

    def get_author(self, row: Revision | Publication) -> str | None:
        return row.author or None


class RevisionSerializer(_Authored):
    class Meta:
        model = Revision
        fields = ["number", "created_at", "author", "reason", "through", "spec"]


class PublicationSerializer(_Authored):
    class Meta:
        model = Publication
        fields = ["revision", "created_at", "author", "reason"]


class Rollback(Keys):
    revision: int


class Publish(Keys):
    revision: int | None = Field(None, description="Left out: the newest.")
    override: bool = Field(False, description="For an admin: even if a gate refuses it.")
    reason: str = Field("", description="An override needs one.")


class Change(BaseModel):
    label: str = Field(description="For people to read. Its wording may change.")
    before: str | None
    after: str | None
    words: list[Piece] | None = Field(description="For prose, how one became the other.")


class Diff(BaseModel):
    changes: list[Change]


def _in_path(*names: str) -> list[OpenApiParameter]:
    return [OpenApiParameter(name, int, OpenApiParameter.PATH) for name in names]


class HistoryRoutes(Rows[Agent]):
    takes_reason = True

    @extend_schema(responses=RevisionSerializer(many=True), filters=False)
    @action(detail=True)
    def revisions(self, request: Request, name: str) -> Response:
        """Every definition that the agent has had, newest first."""
        response = self.page_of(self.get_writable_object().revisions.all(), RevisionSerializer)
        withhold_skills(self.caller, [row["spec"] for row in response.data["results"]])
        return response

    @extend_schema(responses=RevisionSerializer, parameters=_in_path("number"))
    @action(detail=True, url_path=f"revisions/(?P<number>{NUMBER})")
    def revision(self, request: Request, name: str, number: str) -> Response:
        """One revision."""
        revision = find_revision(self.get_writable_object(), int(number))
        withhold_skills(self.caller, [revision.spec])
        return Response(RevisionSerializer(revision).data)

    @extend_schema(responses=Diff, parameters=_in_path("number", "other"))
    @action(detail=True, url_path=f"revisions/(?P<number>{NUMBER})/diff/(?P<other>{NUMBER})")
    def diff(self, request: Request, name: str, number: str, other: str) -> Response:
        """What changes from one revision to another."""
        agent = self.get_writable_object()
        before, after = (find_revision(agent, int(n)).spec for n in (number, other))
        withhold_skills(self.caller, [before, after])
        changes = [
            Change(label=found.label, before=found.before, after=found.after, words=found.words)
            for found in differences(before, after)
        ]
        return Response(Diff(changes=changes).model_dump())

    @extend_schema(responses=PublicationSerializer(many=True), filters=False)
    @action(detail=True)
    def publications(self, request: Request, name: str) -> Response:
        """Every change of the revision that callers get, newest first."""
        return self.page_of(self.get_writable_object().publications.all(), PublicationSerializer)

    @extend_schema(request=Publish, responses=AgentRow, parameters=[IF_MATCH])
    @action(detail=True, methods=["post"])
    def publish(self, request: Request, name: str) -> Response:
        """Callers get this revision from now on, whatever is saved later."""
        with agent_as_read(self) as agent:
            asked = parse_as(Publish, request.data if request.stream else {})
            reason = asked.reason or request.query_params.get("reason", "")
            publish_agent(self.caller, agent, asked.revision, reason, override=asked.override)
        return self.shown(agent)

    @extend_schema(request=None, responses=AgentRow, parameters=[IF_MATCH])
    @action(detail=True, methods=["post"])
    def unpublish(self, request: Request, name: str) -> Response:
        """Callers get the newest revision again, and every later one as it is saved."""
        with agent_as_read(self) as agent:
            parse_as(Keys, request.data if request.stream else {})
            unpublish_agent(self.caller, agent)
        return self.shown(agent)

    @extend_schema(request=Rollback, responses=AgentRow, parameters=[IF_MATCH])
    @action(detail=True, methods=["post"])
    def rollback(self, request: Request, name: str) -> Response:
        """Restores the agent's own rows, as a new revision. What is published stays."""
        with agent_as_read(self) as agent:
            number = parse_as(Rollback, self.body).revision
            roll_back_agent(self.caller, agent, number, request.query_params.get("reason", ""))
        return self.shown(agent)
