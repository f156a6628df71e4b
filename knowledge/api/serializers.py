from typing import Any

from rest_framework import serializers

from core.api.schema import ProblemSerializer
from core.api.serializers import RowSerializer, StrictSerializer
from knowledge.models import Chunk, Document, Status


class ChunkingField(serializers.JSONField):
    """In a form, the object is written as JSON."""

    def __init__(self) -> None:
        help_text = 'Keys of the chunking policy, such as {"max_tokens": 120}.'
        super().__init__(required=False, allow_null=True, help_text=help_text)

    def to_internal_value(self, data: Any) -> Any:
        keys = super().to_internal_value(data)
        if not isinstance(keys, dict):
            raise serializers.ValidationError("This must be an object of keys and values.")
        return keys


class DocumentSerializer(RowSerializer[Document]):
    """Its status, error and warnings are those of its newest version."""

    status = serializers.ChoiceField(Status.choices, source="newest.status", read_only=True)
    error = ProblemSerializer(source="newest.error", read_only=True, allow_null=True)
    warnings = ProblemSerializer(source="newest.warnings", many=True, read_only=True)
    version = serializers.IntegerField(source="newest.number", read_only=True)
    is_searchable = serializers.SerializerMethodField(
        help_text="Whether a version is ready: the newest, or an earlier one."
    )
    checksum = serializers.CharField(
        source="newest.original_id", read_only=True, allow_null=True, help_text="SHA-256, in hex."
    )
    size_bytes = serializers.IntegerField(
        source="newest.original.size_bytes", read_only=True, allow_null=True
    )
    chunking = serializers.JSONField(source="newest.policy", read_only=True)
    updated_at = serializers.DateTimeField(source="newest.created_at", read_only=True)

    class Meta:
        model = Document
        fields = [
            *("id", "source", "scope", "status", "error", "warnings", "version", "is_searchable"),
            *("url", "origin", "doctype", "checksum", "size_bytes", "chunking"),
            *("created_at", "updated_at"),
        ]
        read_only_fields = ["url", "origin", "doctype", "created_at"]

    def get_is_searchable(self, document: Document) -> bool:
        return document.serving_id is not None


class NewDocumentSerializer(StrictSerializer):
    scope = serializers.CharField()
    origin = serializers.CharField(required=False, allow_blank=True)
    doctype = serializers.CharField(required=False, allow_blank=True)
    chunking = ChunkingField()

    def get_fields(self) -> dict[str, Any]:
        """Added here, since a serializer has a `source` of its own."""
        name = serializers.CharField(
            required=False,
            allow_blank=True,
            help_text="By default the file's name, or the address.",
        )
        return {**super().get_fields(), "source": name}


class UploadSerializer(NewDocumentSerializer):
    file = serializers.FileField(allow_empty_file=True)

    def validate_file(self, file: Any) -> Any:
        if len(self.initial_data.getlist("file")) > 1:
            raise serializers.ValidationError("Send one file in each request.")
        return file


class AddressSerializer(NewDocumentSerializer):
    url = serializers.CharField()


class TextSerializer(serializers.Serializer[Any]):
    text = serializers.CharField()


class ChunkSerializer(RowSerializer[Chunk]):
    class Meta:
        model = Chunk
        fields = ["id", "position", "text", "heading", "page", "sheet", "start", "end"]
