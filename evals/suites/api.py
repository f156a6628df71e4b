from collections.abc import Callable
from functools import cached_property
from typing import Any, cast

import django_filters
from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from pydantic import RootModel
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.parsers import BaseParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import Route, SimpleRouter

from core.accounts.caller import Caller
from core.api.multipart import UploadParser
from core.api.negotiation import WhateverIsAccepted
from core.api.parsers import JsonParser
from core.api.views import ReadOnlyRows, Rows
from core.downloads import EXPORT_FORMATS
from core.errors import Invalid, NotFound
from core.writes import configuring
from evals.models import Case, Suite
from evals.shapes import CaseShape
from evals.suites import serializers, services
from evals.suites.files.export import export_response
from evals.suites.files.reading import Reading, read_cases
from evals.suites.reading import matching, with_case_count

READ_ONLY = ("id", "source_run", "created_at")


class CaseList(RootModel[list[CaseShape]]):
    pass


LIST_OR_FILE = {
    JsonParser.media_type: CaseList,
    UploadParser.media_type: serializers.CaseFileSerializer,
}


class SuiteFilter(django_filters.FilterSet):
    agent = django_filters.CharFilter("agent__name")


class CaseFilter(django_filters.FilterSet):
    search = django_filters.CharFilter(method=lambda cases, _, search: matching(cases, search))


class Suites(Rows[Suite]):
    """The suites that the caller may edit. Deleting one deletes its cases and eval runs."""

    queryset = with_case_count(
        Suite.objects.select_related("agent", "judge", "owner", "organization")
    )
    serializer_class = serializers.SuiteSerializer
    lookup_field = "name"
    filterset_class = SuiteFilter
    search_fields = ["name", "description"]
    require_writer = Caller.require_staff
    save_row = services.save_suite
    delete_row = services.delete_suite


class Cases(ReadOnlyRows[Case]):
    """A suite's cases, oldest first."""

    queryset = Case.objects.all()
    serializer_class = serializers.CaseSerializer
    lookup_field = "id"
    lookup_value_regex = "[0-9]+"
    filterset_class = CaseFilter
    parser_classes: list[type[BaseParser]] = [JsonParser, UploadParser]

    @cached_property
    def suite(self) -> Suite:
        name = self.kwargs["name"]
        if suite := Suite.objects.visible_to(self.caller).filter(name=name).first():
            return suite
        raise NotFound(f"There is no suite “{name}”.")

    def all_rows(self) -> Any:
        return self.suite.cases.all()

    @extend_schema(request=LIST_OR_FILE, responses={201: serializers.AddedCasesSerializer})
    def create(self, request: Request, name: str) -> Response:
        """Adds a list of cases, or those of a file: all of them or none."""
        written = self._write(services.add_cases)
        added = serializers.AddedCasesSerializer(written | {"created": len(written["ids"])})
        return Response(added.data, status=status.HTTP_201_CREATED)

    @extend_schema(
        operation_id="suites_cases_replace",
        request=LIST_OR_FILE,
        responses=serializers.ReplacedCasesSerializer,
    )
    def replace(self, request: Request, name: str) -> Response:
        """Replaces them all. One that is unchanged, or has the same name, keeps its id."""
        return Response(
            serializers.ReplacedCasesSerializer(self._write(services.replace_cases)).data
        )

    @extend_schema(request={JsonParser.media_type: CaseShape})
    def update(self, request: Request, name: str, id: str, partial: bool = False) -> Response:
        with configuring(self.caller):
            case = self.get_object()
            written = _writable(self.body)
            if partial and isinstance(written, dict):
                written = services.columns_of(case.shape) | written
            services.change_case(self.caller, case, services.parse_case(written))
        return self.shown(case)

    @extend_schema(request={JsonParser.media_type: OpenApiTypes.OBJECT})
    def partial_update(self, request: Request, name: str, id: str) -> Response:
        """Each key that is sent replaces the stored one, `expected` as a whole."""
        return self.update(request, name, id, partial=True)

    def destroy(self, request: Request, name: str, id: str) -> Response:
        services.delete_cases(self.caller, self.suite, [self.get_object().id])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(
        request=serializers.CaseFileSerializer, responses=serializers.FilePreviewSerializer
    )
    @action(detail=False, methods=["post"], parser_classes=[UploadParser])
    def preview(self, request: Request, name: str) -> Response:
        """Says how a file would be read, and stores nothing."""
        self.suite.require_editor(self.caller)
        return Response(serializers.FilePreviewSerializer(self._read_file()).data)

    @extend_schema(
        parameters=[OpenApiParameter("format", enum=list(EXPORT_FORMATS), default="csv")],
        responses={(200, media_type): OpenApiTypes.STR for media_type in EXPORT_FORMATS.values()},
    )
    @action(detail=False, content_negotiation_class=WhateverIsAccepted)
    def export(self, request: Request, name: str) -> HttpResponseBase:
        """All of them, as a file that imports again unchanged."""
        return export_response(self.suite, request.query_params.get("format", "csv"))

    def _write(self, service: Callable[..., list[Case]]) -> dict[str, Any]:
        suite, notes = self.suite, []
        if self.request.content_type.lower().startswith(UploadParser.media_type):
            reading = self._read_file()
            reading.require_sound()
            cases, notes = reading.cases, reading.notes
        else:
            cases = _parse_list(self.request.data)
        return {"ids": [case.id for case in service(self.caller, suite, cases)], "notes": notes}

    def _read_file(self) -> Reading:
        sent = self.parsed(serializers.CaseFileSerializer)
        if len(self.request.FILES.getlist("file")) > 1:
            raise Invalid("Send one at a time.", field="file")
        return read_cases(sent["file"].name, sent["file"], sent.get("columns"))


def _parse_list(body: Any) -> list[CaseShape]:
    if not isinstance(body, list):
        raise Invalid('Send a list of cases, such as [{"input": "…"}], or a multipart file.')
    services.require_room(len(body))
    cases = []
    for at, written in enumerate(body):
        with services.naming_position(at):
            cases.append(services.parse_case(_writable(written)))
    return cases


def _writable(written: Any) -> Any:
    """So that what was read can be sent back."""
    if not isinstance(written, dict):
        return written
    return {key: value for key, value in written.items() if key not in READ_ONLY}


class _ReplacingRouter(SimpleRouter):
    """Also routes PUT on a collection."""

    routes = [
        cast(Route, SimpleRouter.routes[0])._replace(
            mapping={"get": "list", "post": "create", "put": "replace"}
        ),
        *SimpleRouter.routes[1:],
    ]


_router = _ReplacingRouter(trailing_slash=False)
_router.register(r"suites/(?P<name>[^/\x00]+)/cases", Cases)
urlpatterns = _router.urls
