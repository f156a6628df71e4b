from django.http.response import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from agents.runs import services
from agents.runs.conversations.exporting import as_text, file_name_of
from agents.runs.conversations.searching import matches_among, words_of
from agents.runs.models import TITLE_LENGTH, UNTITLED, Conversation, Message
from core.api.negotiation import WhateverIsAccepted
from core.api.schema import ProblemSerializer
from core.api.serializers import RowSerializer, StrictSerializer
from core.api.views import ReadOnlyRows
from core.downloads import Streamed, saved_as

WORDS = OpenApiParameter("words", required=True, description="With spaces between. All must occur.")


class ConversationSerializer(RowSerializer[Conversation]):
    agent = serializers.CharField(source="agent.name", read_only=True, allow_null=True)

    class Meta:
        model = Conversation
        fields = ["id", "title", "agent", "edited_from", "created_at", "updated_at"]
        read_only_fields = ["edited_from", "created_at", "updated_at"]


class MatchSerializer(StrictSerializer):
    conversation = ConversationSerializer()
    message = serializers.IntegerField(
        source="message.id", allow_null=True, help_text="Null if only the title has the words."
    )
    run = serializers.UUIDField(source="message.shown_run_id", allow_null=True)
    excerpt = serializers.CharField()


class SummarySerializer(StrictSerializer):
    text = serializers.CharField(source="summary", help_text="Empty until one is written.")
    through_message = serializers.SerializerMethodField(help_text="The last one that it covers.")
    written_at = serializers.DateTimeField(source="summarized_at", allow_null=True)
    notes = ProblemSerializer(source="summary_notes", many=True)

    def get_through_message(self, conversation: Conversation) -> int | None:
        return conversation.summary_through or None


class BeginSerializer(StrictSerializer):
    title = serializers.CharField(
        max_length=TITLE_LENGTH, required=False, help_text="Left out: cut from the first message."
    )


class MessageSerializer(RowSerializer[Message]):
    class Meta:
        model = Message
        fields = ["id", "role", "text", "run", "created_at"]


class Conversations(ReadOnlyRows[Conversation]):
    """The caller's own conversations, latest first. A turn starts one."""

    queryset = Conversation.objects.select_related("agent")
    serializer_class = ConversationSerializer
    lookup_field = "id"
    search_fields = ["title"]
    for_agent_tokens = True

    @extend_schema(request=BeginSerializer, responses={201: ConversationSerializer})
    def create(self, request: Request) -> Response:
        """Starts an empty one, so that files can be attached before its first turn."""
        asked = BeginSerializer(data=self.body)
        asked.is_valid(raise_exception=True)
        title = asked.validated_data.get("title", UNTITLED)
        return self.shown(services.begin_conversation(self.caller, title), status.HTTP_201_CREATED)

    def update(self, request: Request, id: str) -> Response:
        """Renames it."""
        conversation = self.get_object()
        title = self.parsed(ConversationSerializer)["title"]
        services.rename_conversation(self.caller, conversation, title)
        return self.shown(conversation)

    partial_update = update

    def destroy(self, request: Request, id: str) -> Response:
        """Deletes it, with its messages, attachments and runs."""
        services.delete_conversation(self.caller, self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(responses=SummarySerializer)
    @action(detail=True)
    def summary(self, request: Request, id: str) -> Response:
        """What the model is shown in place of the older messages."""
        return Response(SummarySerializer(self.get_object()).data)

    @extend_schema(responses=MessageSerializer(many=True), filters=False)
    @action(detail=True)
    def messages(self, request: Request, id: str) -> Response:
        """Oldest first."""
        return self.page_of(self.get_object().messages.defer("replay"), MessageSerializer)

    @extend_schema(parameters=[WORDS], responses=MatchSerializer(many=True), filters=False)
    @action(detail=False)
    def search(self, request: Request) -> Response:
        """Looks for words in titles and messages. A page may be empty, and still have a `next`."""
        words = words_of(request.query_params.get("words", ""))
        matches = matches_among(self.paginate_queryset(self.get_queryset()) or [], words)
        return self.get_paginated_response(MatchSerializer(matches, many=True).data)

    @extend_schema(responses={(200, "text/plain"): OpenApiTypes.STR})
    @action(detail=True, content_negotiation_class=WhateverIsAccepted)
    def export(self, request: Request, id: str) -> HttpResponseBase:
        """Its messages as a text file, with the names of attachments and of cited documents."""
        conversation = self.get_object()
        headers = saved_as(file_name_of(conversation), "text/plain; charset=utf-8")
        headers["Cache-Control"] = "private, no-store"
        return Streamed(as_text(self.caller, conversation), headers=headers)
