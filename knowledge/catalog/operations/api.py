"""POST /sources/{name}/{operation}, for each operation that is registered."""

from django.urls import URLPattern, path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.api.access import caller_of
from knowledge.catalog.access import scope_for
from knowledge.catalog.operations import OPERATIONS, Operation

ANSWER = OpenApiResponse(OpenApiTypes.OBJECT, "Its answer, or `status: rejected` with `errors`.")


def _route(operation: Operation) -> URLPattern:
    class SourceOperation(APIView):
        metadata_class = None
        only_reads = not operation.writes

        @extend_schema(
            operation_id=f"sources_{operation.name}",
            description=operation.description,
            request={"application/json": operation.input_schema},
            responses=ANSWER,
        )
        def post(self, request: Request, name: str) -> Response:
            return Response(operation.perform(scope_for(caller_of(request), name), request.data))

    return path(f"sources/<str:name>/{operation.name}", SourceOperation.as_view())


urlpatterns = [_route(operation) for operation in OPERATIONS.values()]
