from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.api.access import caller_of
from core.api.serializers import StrictSerializer
from knowledge.scopes import ROOT
from knowledge.search import services
from knowledge.search.spaces import active_space
from providers.api import ModelReference
from providers.models import LanguageModel

MAX_RESULTS = 200
MAX_SCOPES = 200


class SearchSerializer(StrictSerializer):
    query = serializers.CharField()
    scopes = serializers.ListField(
        child=serializers.CharField(),
        default=[ROOT],
        max_length=MAX_SCOPES,
        help_text="Left out: every folder that you may read. Empty: none.",
    )
    limit = serializers.IntegerField(default=10, min_value=1, max_value=MAX_RESULTS)


class SearchResultSerializer(StrictSerializer):
    document = serializers.UUIDField()
    source = serializers.CharField()  # type: ignore[assignment]
    scope = serializers.CharField()
    text = serializers.CharField()
    distance = serializers.FloatField(allow_null=True, help_text="Cosine distance, from 0 to 2.")
    chunk = serializers.IntegerField()
    page = serializers.IntegerField(allow_null=True)
    sheet = serializers.CharField()
    heading = serializers.CharField()


class SearchNoteSerializer(StrictSerializer):
    code = serializers.CharField()
    message = serializers.CharField()


class SearchAnswerSerializer(StrictSerializer):
    results = SearchResultSerializer(many=True)
    notes = SearchNoteSerializer(many=True)


class EmbeddingChoiceSerializer(StrictSerializer):
    model = ModelReference(LanguageModel, "id", help_text="An id, or `provider:api_name`.")


class EmbeddingProgressSerializer(StrictSerializer):
    model = serializers.CharField(help_text="As `provider:api_name`.")
    dimensions = serializers.IntegerField(allow_null=True)
    embedded = serializers.IntegerField(help_text="How many of the chunks have a vector.")
    chunks = serializers.IntegerField()
    error = SearchNoteSerializer(allow_null=True)


class EmbeddingSerializer(StrictSerializer):
    active = EmbeddingProgressSerializer()
    next = EmbeddingProgressSerializer(allow_null=True)


class Search(APIView):
    metadata_class = None
    only_reads = True

    @extend_schema(request=SearchSerializer, responses=SearchAnswerSerializer)
    def post(self, request: Request) -> Response:
        """Finds chunks by meaning and by words, best first, with no cut-off."""
        caller = caller_of(request)
        caller.require_staff("search documents")
        results, notes = services.search_folders(caller, **_parsed(SearchSerializer, request))
        return Response(SearchAnswerSerializer({"results": results, "notes": notes}).data)


class EmbeddingModel(APIView):
    metadata_class = None

    @extend_schema(responses=EmbeddingSerializer)
    def get(self, request: Request) -> Response:
        """The model that searches use, and the next one while documents are embedded with it."""
        return Response(EmbeddingSerializer(services.embedding_progress(caller_of(request))).data)

    @extend_schema(
        request=EmbeddingChoiceSerializer,
        responses={200: EmbeddingSerializer, 202: EmbeddingSerializer},
    )
    def put(self, request: Request) -> Response:
        """Changes the model, in the background. Naming the active one calls a change off."""
        caller = caller_of(request)
        caller.require_admin("choose the embedding model")
        active_space()  # the local model has no row to name until it is first needed
        services.choose_embedding_model(caller, **_parsed(EmbeddingChoiceSerializer, request))
        response = self.get(request)
        if response.data["next"]:
            response.status_code = status.HTTP_202_ACCEPTED
        return response


def _parsed(serializer_class: type[StrictSerializer], request: Request) -> Any:
    serializer = serializer_class(data=request.data, context={"request": request})
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data
