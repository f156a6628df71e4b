from typing import Any

from django.urls import re_path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.runs.state.seeing import block_seen
from core.api.access import caller_of
from core.api.schema import ProblemSerializer
from core.errors import NotFound
from knowledge.state.models import Namespace


class BlockQuery(serializers.Serializer[Any]):
    agent = serializers.CharField(required=False, help_text="Such as `coach` or `coach@draft`.")


class StateBlockSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(help_text="Empty if a budget of 0 turns the block off.")
    notes = ProblemSerializer(many=True)


class StateBlock(APIView):
    metadata_class = None

    @extend_schema(parameters=[BlockQuery], responses=StateBlockSerializer)
    def get(self, request: Request, name: str) -> Response:
        """The block as `agent` would see it in a turn with the caller, or else as nobody would."""
        caller, query = caller_of(request), BlockQuery(data=request.query_params)
        if not (namespace := Namespace.objects.visible_to(caller).filter(name=name).first()):
            raise NotFound(f"There is no namespace “{name}”.")
        query.is_valid(raise_exception=True)
        seen = block_seen(caller, namespace, **query.validated_data)
        return Response(StateBlockSerializer(seen).data)


urlpatterns = [re_path(r"^namespaces/(?P<name>[^/\x00]+)/block$", StateBlock.as_view())]
