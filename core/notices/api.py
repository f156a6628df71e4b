from typing import Any

from django.urls import path
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.caller import Caller
from core.api.access import caller_of
from core.api.serializers import RowSerializer, StrictSerializer
from core.api.views import ReadOnlyRows
from core.errors import Invalid
from core.notices import mail, services
from core.notices.models import Channel, Channels, Delivery, Notice
from core.writes import configuring


class NoticeLinkSerializer(serializers.Serializer[Any]):
    url = serializers.CharField()

    def get_fields(self) -> dict[str, Any]:
        """`label` cannot be declared: it is an attribute of every field."""
        return {"label": serializers.CharField(), **super().get_fields()}


class DeliverySerializer(RowSerializer[Delivery]):
    class Meta:
        model = Delivery
        fields = ["channel", "status", "problem"]


class NoticeSerializer(RowSerializer[Notice]):
    links = NoticeLinkSerializer(source="public_links", many=True)
    read = serializers.BooleanField(source="is_read")
    deliveries = DeliverySerializer(many=True)

    class Meta:
        model = Notice
        fields = [
            *("id", "type", "title", "body", "links", "data"),
            *("read", "deliveries", "created_at"),
        ]


class NoticeFilter(filters.FilterSet):
    read = filters.BooleanFilter("read_at", "isnull", exclude=True)
    type = filters.CharFilter()


class Notices(ReadOnlyRows[Notice]):
    """Your own notices, newest first."""

    queryset = Notice.objects.prefetch_related("deliveries")
    serializer_class = NoticeSerializer
    filterset_class = NoticeFilter
    search_fields = ["title", "body"]

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def read(self, request: Request, pk: str) -> Response:
        """Marks it as read."""
        notice = self.get_object()
        services.mark_read(self.caller, notice)
        return self.shown(notice)

    @extend_schema(request=None, responses={204: None})
    @action(detail=False, methods=["post"], url_path="read-all")
    def read_all(self, request: Request) -> Response:
        """Marks them all as read."""
        services.mark_read(self.caller)
        return Response(status=status.HTTP_204_NO_CONTENT)


class NoticeWebhookSerializer(StrictSerializer):
    url = serializers.CharField()
    secret = serializers.CharField(
        write_only=True, required=False, help_text="Needed for a new address. Never readable."
    )


class NoticeChannelsSerializer(StrictSerializer):
    email = serializers.BooleanField(required=False)
    email_problem = serializers.CharField(
        read_only=True, allow_null=True, help_text="Why no mail can reach you, if none can."
    )
    webhook = NoticeWebhookSerializer(required=False, allow_null=True)


class NoticeChannels(APIView):
    """Where your notices go besides the console. A key that is left out keeps its value."""

    metadata_class = None
    serializer_class = NoticeChannelsSerializer

    def get(self, request: Request) -> Response:
        return self._shown(caller_of(request))

    def put(self, request: Request) -> Response:
        if request.stream is None:
            raise Invalid("The body is empty. Send an object of keys and values.")
        caller, parsed = caller_of(request), NoticeChannelsSerializer(data=request.data)
        parsed.is_valid(raise_exception=True)
        chosen = parsed.validated_data
        with configuring(caller):
            if "email" in chosen:
                services.choose_email(caller, chosen["email"])
            if "webhook" in chosen:
                services.choose_webhook(caller, **chosen["webhook"] or {"url": ""})
        return self._shown(caller)

    def _shown(self, caller: Caller) -> Response:
        channels = Channels.of(caller.user_id)
        shown = {
            "email": channels.email,
            "email_problem": mail.obstacle_for(channels.user) or None,
            "webhook": {"url": channels.webhook_url} if channels.webhook_url else None,
        }
        return Response(NoticeChannelsSerializer(shown).data)


class ChannelTestSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    message = serializers.CharField()


class ChannelTest(APIView):
    metadata_class = None

    @extend_schema(request=None, responses=ChannelTestSerializer)
    def post(self, request: Request, channel: str) -> Response:
        """Sends you a test on this channel."""
        tested = services.try_channel(caller_of(request), channel)
        return Response(ChannelTestSerializer(tested).data)


urlpatterns = [
    path("notice-channels", NoticeChannels.as_view()),
    *(
        path(f"notice-channels/{channel}/test", ChannelTest.as_view(), {"channel": channel})
        for channel in Channel.values
    ),
]
