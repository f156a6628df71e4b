from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.models import Skill
from agents.models.sharing import Visibility
from agents.services.skills import delete_skill, save_skill
from agents.skill_files.bundles import read_file
from agents.skill_files.downloads import markdown_response, zip_response
from agents.skill_files.transfer import export_skills, import_skills
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.api.access import caller_of
from core.api.multipart import UploadParser
from core.api.negotiation import WhateverIsAccepted
from core.api.serializers import Reference, RowSerializer, StrictSerializer
from core.api.views import Rows
from core.text import storable


class SkillSerializer(RowSerializer[Skill]):
    owner = serializers.CharField(source="owner.username", read_only=True)
    organization = Reference(Organization, required=False, allow_null=True)

    class Meta:
        model = Skill
        fields = [
            *("id", "name", "description", "content"),
            *("visibility", "organization", "owner", "created_at"),
        ]
        extra_kwargs = {"content": {"trim_whitespace": False}}


class Skills(Rows[Skill]):
    """Prose that agents share. Changing one gives each agent that uses it a new revision."""

    queryset = Skill.objects.select_related("owner", "organization")
    serializer_class = SkillSerializer
    lookup_field = "name"
    filterset_fields = ["visibility"]
    search_fields = ["name", "description"]
    require_writer = Caller.require_staff
    save_row = save_skill
    delete_row = delete_skill

    def get_writable_object(self) -> Skill:
        skill = self.get_object()
        skill.require_editor(self.caller)
        return skill

    @extend_schema(responses={(200, "text/markdown"): OpenApiTypes.STR})
    @action(detail=True, content_negotiation_class=WhateverIsAccepted)
    def file(self, request: Request, name: str) -> HttpResponse:
        """The skill as a SKILL.md."""
        return markdown_response(self.get_object())


class SkillUploadSerializer(StrictSerializer):
    file = serializers.FileField(help_text="A SKILL.md, or a zip of skills' folders.")
    visibility = serializers.ChoiceField(Visibility.values, required=False, help_text="If new.")
    organization = Reference(Organization, required=False, help_text="If new.")


class ImportedSkillsSerializer(StrictSerializer):
    created = serializers.ListField(child=serializers.CharField())
    updated = serializers.ListField(child=serializers.CharField())
    unchanged = serializers.ListField(child=serializers.CharField())
    ignored = serializers.ListField(child=serializers.CharField(), help_text="Their other files.")


class SkillFiles(APIView):
    parser_classes = [UploadParser]
    content_negotiation_class = WhateverIsAccepted
    metadata_class = None

    @extend_schema(
        parameters=[OpenApiParameter("name", many=True, description="Left out: all of them.")],
        responses={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request) -> HttpResponse:
        """A zip with a folder for each skill."""
        names = [storable(name) for name in request.query_params.getlist("name")]
        return zip_response(export_skills(caller_of(request), names))

    @extend_schema(request=SkillUploadSerializer, responses=ImportedSkillsSerializer)
    def post(self, request: Request) -> Response:
        """Creates or updates every skill in the file, or none."""
        caller = caller_of(request)
        caller.require_staff("import skills")
        upload = SkillUploadSerializer(data=request.data, context={"request": request})
        upload.is_valid(raise_exception=True)
        file = upload.validated_data.pop("file")
        imported = import_skills(caller, read_file(file.name, file), **upload.validated_data)
        return Response(ImportedSkillsSerializer(imported).data)
