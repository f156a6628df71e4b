from rest_framework import serializers

from agents.models import Skill
from agents.services.skills import delete_skill, save_skill
from core.accounts.caller import Caller
from core.accounts.models import Organization
from core.api.serializers import Reference, RowSerializer
from core.api.views import Rows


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
