from typing import Any

import django_filters
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from agents.runs.memories import services
from agents.runs.models import Conversation, Memory
from core.api.filters import FilterSet
from core.api.serializers import RowSerializer
from core.api.views import ReadOnlyRows


class MemorySerializer(RowSerializer[Memory]):
    agent = serializers.CharField(source="agent.name", read_only=True)
    conversation = serializers.UUIDField(source="message.conversation_id", read_only=True)
    superseded = serializers.BooleanField(read_only=True)

    class Meta:
        model = Memory
        fields = [
            *("id", "text", "agent", "conversation", "message"),
            *("said_at", "corrected", "superseded"),
        ]
        read_only_fields = ["message", "said_at", "corrected"]


class ReflectionSerializer(serializers.Serializer[Any]):
    job = serializers.IntegerField()


class MemoryFilter(FilterSet):
    agent = django_filters.CharFilter("agent__name")
    conversation = django_filters.UUIDFilter("message__conversation")
    superseded = django_filters.BooleanFilter("chunk", "isnull")


class Memories(ReadOnlyRows[Memory]):
    """What agents remember of the caller, newest first."""

    queryset = Memory.objects.select_related("agent", "message").defer("message__text")
    serializer_class = MemorySerializer
    lookup_field = "id"
    filterset_class = MemoryFilter

    def partial_update(self, request: Request, id: str) -> Response:
        """Corrects it."""
        memory = self.get_object()
        services.correct_memory(self.caller, memory, self.parsed(MemorySerializer)["text"])
        return self.shown(memory)

    def destroy(self, request: Request, id: str) -> Response:
        services.forget_memory(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses={204: None})
    def forget_all(self, request: Request) -> Response:
        """Deletes all of the caller's memories."""
        services.forget_everything(self.caller)
        return Response(status=status.HTTP_204_NO_CONTENT)


class Reflecting(ReadOnlyRows[Conversation]):
    queryset = Conversation.objects.all()
    serializer_class = ReflectionSerializer
    lookup_field = "id"

    @extend_schema(request=None, responses={202: ReflectionSerializer})
    def reflect(self, request: Request, id: str) -> Response:
        """Starts a job that stores memories from the messages not yet reflected on."""
        job = services.request_reflection(self.caller, self.get_object())
        return Response({"job": job.id}, status=status.HTTP_202_ACCEPTED)


urlpatterns = [
    path("memories", Memories.as_view({"get": "list"}, detail=False)),
    path("memories/forget-all", Memories.as_view({"post": "forget_all"})),
    path(
        "memories/<str:id>",
        Memories.as_view(
            {"get": "retrieve", "patch": "partial_update", "delete": "destroy"}, detail=True
        ),
    ),
    path("conversations/<str:id>/reflect", Reflecting.as_view({"post": "reflect"}, detail=True)),
]
