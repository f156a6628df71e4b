"""The door POST /api/v1/runs, which starts a run that nobody waits for."""

import json
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.utils.crypto import salted_hmac
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from agents.chat.openai.requests import IGNORED, ChatRequest
from agents.chat.whereabouts import over_profile
from agents.runs import api
from agents.runs.background.starting import Idempotency, start_in_background
from agents.runs.opening import TurnRequest
from agents.runs.serializers import RunSerializer
from core.api.schema import IDEMPOTENCY_KEY
from core.api.serializers import StrictSerializer
from core.errors import Invalid
from core.parsing import parse_as
from core.webhooks import Receiver

MEANINGLESS = IGNORED | {"stream", "stream_options"}


class WebhookSerializer(StrictSerializer):
    url = serializers.CharField(help_text="It may be private only if you are an admin.")
    secret = serializers.CharField(help_text="`whsec_`, then 24 to 64 bytes in base64.")


class StartSerializer(StrictSerializer):
    agent = serializers.CharField(
        required=False, help_text="Left out: the conversation's agent, else the default one."
    )
    input = serializers.CharField(required=False, trim_whitespace=False)
    conversation = serializers.UUIDField(required=False, allow_null=True)
    edit = serializers.IntegerField(
        required=False,
        min_value=1,
        help_text="The id of a message of yours in `conversation`. The run is then in a new"
        " conversation, which has all that came before that message.",
    )
    webhook = WebhookSerializer(required=False, allow_null=True, help_text="Told of the run's end.")
    model = serializers.CharField(required=False, help_text="In place of `agent`.")
    messages = serializers.ListField(
        child=serializers.DictField(), required=False, help_text="OpenAI's, in place of `input`."
    )
    tool_choice = serializers.JSONField(required=False, help_text='"none" turns the tools off.')

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and "messages" in data:
            data = {key: value for key, value in data.items() if key not in MEANINGLESS}
        return super().to_internal_value(data)


class Runs(api.Runs):
    """A run is read by its caller, its agent's editors and admins. The list has no text."""

    @extend_schema(
        request=StartSerializer, responses={202: RunSerializer}, parameters=[IDEMPOTENCY_KEY]
    )
    def create(self, request: Request) -> Response:
        """Starts a run on a worker. Poll it, or have a webhook say when it has ended."""
        form = StartSerializer(data=self.body)
        form.is_valid(raise_exception=True)
        asked, header = form.validated_data, request.headers.get
        turn = _as_turn(asked, header("X-Conversation-Id"))
        caller, notes = over_profile(
            self.caller, header("Accept-Language", ""), header("X-Timezone", "")
        )
        webhook = asked.get("webhook")
        run = start_in_background(
            caller,
            replace(turn, notes=notes, edit=asked.get("edit")),
            Receiver(**webhook, allow_private=caller.is_admin) if webhook else None,
            Idempotency(header("Idempotency-Key", ""), _fingerprint(asked, turn.conversation_id)),
        )
        response = self.shown(run, status.HTTP_202_ACCEPTED)
        response["Location"] = f"{request.path}/{run.id}"
        response["X-Run-Id"], response["X-Conversation-Id"] = str(run.id), str(run.conversation_id)
        return response


def _as_turn(asked: dict[str, Any], conversation_header: str | None) -> TurnRequest:
    for ours, openais in [("agent", "model"), ("input", "messages")]:
        if ours in asked and openais in asked:
            raise Invalid(f"Send this or `{ours}`, not both.", field=openais)
    if "messages" not in asked and not asked.get("input", "").strip():
        raise Invalid("Send the message here, or as `messages`.", field="input")
    chat = {
        "model": asked.get("agent") or asked.get("model"),
        "messages": asked.get("messages", [{"role": "user", "content": asked.get("input")}]),
        "tool_choice": asked.get("tool_choice"),
    }
    conversation = asked.get("conversation")
    named = str(conversation) if conversation else conversation_header
    return parse_as(ChatRequest, chat).as_turn(named)


def _fingerprint(asked: dict[str, Any], conversation_id: UUID | None) -> str:
    """The same for a body whose keys come in another order."""
    canonical = json.dumps([asked, conversation_id], sort_keys=True, default=str)
    return salted_hmac("run start", canonical, algorithm="sha256").hexdigest()
