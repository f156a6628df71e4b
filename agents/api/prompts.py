from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from agents.models import Prompt
from agents.services import add_prompt_version
from core.api.serializers import RowSerializer
from core.api.views import ReadOnlyRows


class PromptSerializer(RowSerializer[Prompt]):
    author = serializers.CharField(source="author.username", read_only=True, allow_null=True)

    class Meta:
        model = Prompt
        fields = ["id", "name", "version", "body", "author", "created_at"]
        extra_kwargs = {"body": {"trim_whitespace": False}}


class Prompts(ReadOnlyRows[Prompt]):
    """Versions of prompts. None can be changed or deleted."""

    queryset = Prompt.objects.select_related("author")
    serializer_class = PromptSerializer
    lookup_field = "id"
    filterset_fields = ["name"]
    search_fields = ["name"]

    def create(self, request: Request) -> Response:
        """Writes the next version under a name. The server chooses the id and the number."""
        self.caller.require_staff("write prompts")
        prompt = Prompt(**self.parsed(PromptSerializer))
        add_prompt_version(self.caller, prompt)
        return self.shown(prompt, status.HTTP_201_CREATED)
