from typing import Any

from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.accounts.models import Organization
from core.api.access import caller_of
from core.api.serializers import Reference, StrictSerializer
from knowledge import services
from knowledge.api.serializers import ChunkingField

_READERS = "Only their members and admins get anything at or below it. Null lifts that."


class FolderSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    readers = serializers.ListField(
        child=serializers.CharField(), allow_null=True, help_text=_READERS
    )
    chunking = ChunkingField()
    documents = serializers.IntegerField(help_text="With those in its subfolders.")


class FolderRulesSerializer(StrictSerializer):
    path = serializers.CharField()
    readers = serializers.ListField(
        child=Reference(Organization), required=False, allow_null=True, help_text=_READERS
    )
    chunking = ChunkingField()
    documents = serializers.IntegerField(read_only=True)


class Folders(APIView):
    metadata_class = None

    @extend_schema(
        operation_id="folders_list",
        responses=inline_serializer(
            "FolderList",
            {"results": FolderSerializer(many=True), "next": serializers.URLField(allow_null=True)},
        ),
    )
    def get(self, request: Request) -> Response:
        """Every folder that the caller may read, each ahead of its subfolders, on one page."""
        tree = services.folder_tree(caller_of(request))
        return Response({"results": FolderSerializer(tree, many=True).data, "next": None})

    @extend_schema(request=FolderRulesSerializer, responses=FolderSerializer)
    def put(self, request: Request) -> Response:
        """Sets a folder's rules. A key that is left out keeps its value."""
        caller = caller_of(request)
        caller.require_staff("change folders")
        if isinstance(request.data, dict) and "readers" in request.data:
            caller.require_admin("say who may read a folder")  # before any name is looked up
        rules = FolderRulesSerializer(data=request.data, context={"request": request})
        rules.is_valid(raise_exception=True)
        folder = services.save_folder(caller, **rules.validated_data)
        (saved,) = (each for each in services.folder_tree(caller) if each.path == folder.path)
        return Response(FolderSerializer(saved).data)
