from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from knowledge.catalog.retrieval.progress import embedding_progress
from knowledge.catalog.sources.api.sources import OfASource


class SourceEmbeddingSpec(serializers.Serializer[Any]):
    name = serializers.CharField()
    version = serializers.IntegerField()
    dataset = serializers.CharField()
    rows = serializers.IntegerField(help_text="Those that have any text.")
    embedded = serializers.IntegerField()
    error = serializers.JSONField(allow_null=True, help_text="Why the rest are not embedded.")


class SourceEmbeddings(OfASource):
    @extend_schema(responses=SourceEmbeddingSpec(many=True))
    def progress(self, request: Request, name: str) -> Response:
        """How many rows each embedding spec has embedded."""
        specs = embedding_progress(self.caller, self.get_object())
        return Response({"results": SourceEmbeddingSpec(specs, many=True).data, "next": None})


urlpatterns = [path("sources/<str:name>/embeddings", SourceEmbeddings.as_view({"get": "progress"}))]
