"""The shapes of what a server offers, in the REST API."""

from typing import Any

from rest_framework import serializers

from core.api.serializers import StrictSerializer


class ListedToolSerializer(StrictSerializer):
    name = serializers.CharField()
    description = serializers.CharField()
    input_schema = serializers.DictField()
    read_only = serializers.BooleanField()  # type: ignore[assignment]


class ToolSerializer(ListedToolSerializer):
    needs_approval = serializers.BooleanField()
    needs_review = serializers.BooleanField()


class ToolListSerializer(StrictSerializer):
    tools = ToolSerializer(many=True)


class ListingSerializer(ToolListSerializer):
    health = serializers.ChoiceField(["unknown", "ok", "failing"])
    problem = serializers.CharField()
    checked_at = serializers.DateTimeField(allow_null=True)
    listed_at = serializers.DateTimeField(allow_null=True)


class ToolChangeSerializer(StrictSerializer):
    name = serializers.CharField()
    change = serializers.ChoiceField(["new", "changed", "removed"])
    before = ListedToolSerializer(allow_null=True)
    after = ListedToolSerializer(allow_null=True)
    diff = serializers.ListField(child=serializers.CharField())


class ToolReviewSerializer(StrictSerializer):
    digest = serializers.CharField()
    changes = ToolChangeSerializer(many=True)


class AcceptanceSerializer(StrictSerializer):
    digest = serializers.CharField(help_text="That of the review that you have read.")
    tools = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        help_text="Left out: every change.",
    )


class TrialRequestSerializer(StrictSerializer):
    tool = serializers.CharField(max_length=1000, trim_whitespace=False)
    arguments = serializers.DictField(default=dict)


class TrialSerializer(StrictSerializer):
    content = serializers.CharField(source="output.content")
    is_error = serializers.BooleanField(source="output.is_error")
    images = serializers.SerializerMethodField(help_text="Each as a data: address.")
    seconds = serializers.FloatField()

    def get_images(self, trial: Any) -> list[str]:
        return [image.data_url for image in trial.output.images]


class EnvironmentSerializer(StrictSerializer):
    env = serializers.DictField(child=serializers.CharField(trim_whitespace=False), write_only=True)
    names = serializers.ListField(child=serializers.CharField(), read_only=True)


class ImportedServersSerializer(StrictSerializer):
    created = serializers.ListField(child=serializers.CharField(), source="servers")
    warnings = serializers.ListField(child=serializers.CharField())
