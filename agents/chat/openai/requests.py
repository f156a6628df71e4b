"""Reads an OpenAI chat request as a turn."""

from typing import Any, Literal, Self
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agents.chat.openai.parts import ContentPart, FilePart, ImagePart, RefusalPart, TextPart
from agents.runs.attachments.uploads import checked, require_room
from agents.runs.models import Role
from agents.runs.opening import Said, TurnRequest
from core.errors import Invalid, NotFound

MAX_MESSAGES = 2000

# OpenAI's parameters that the agent decides for itself, or that mean nothing here.
IGNORED = frozenset(
    {
        *("audio", "frequency_penalty", "function_call", "functions", "logit_bias", "logprobs"),
        *("max_completion_tokens", "max_tokens", "metadata", "modalities", "moderation", "n"),
        *("parallel_tool_calls", "prediction", "presence_penalty", "prompt_cache_key"),
        *("prompt_cache_options", "prompt_cache_retention", "reasoning_effort", "response_format"),
        *("safety_identifier", "seed", "service_tier", "stop", "store", "temperature", "tools"),
        *("top_logprobs", "top_p", "user", "verbosity", "web_search_options"),
    }
)


class ChatMessage(BaseModel):
    """Other keys pass, because clients send back whole the messages that they were given."""

    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[ContentPart] = Field([], description="Text, or a list of parts.")

    @field_validator(
        "content", mode="before", json_schema_input_type=str | list[ContentPart] | None
    )
    @classmethod
    def as_parts(cls, content: Any) -> Any:
        if isinstance(content, str):
            return [{"type": "text", "text": content}]
        return [] if content is None else content

    @property
    def text(self) -> str:
        return "\n\n".join(p.text for p in self.content if isinstance(p, TextPart | RefusalPart))

    @property
    def files(self) -> list[ImagePart | FilePart]:
        return [part for part in self.content if isinstance(part, ImagePart | FilePart)]

    @model_validator(mode="after")
    def keep_files_to_the_user(self) -> Self:
        if self.files and self.role != "user":
            raise ValueError("Only a user's message may hold images and files")
        return self

    def as_said(self) -> Said:
        return Said(Role(self.role), self.text, [checked(part.as_file()) for part in self.files])


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ChatRequest(BaseModel):
    """OpenAI's other parameters are accepted and ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)

    model: str | None = Field(None, description="An agent. Left out, it is the default one.")
    messages: list[ChatMessage] = Field(min_length=1, max_length=MAX_MESSAGES)
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    tool_choice: Any = Field(None, description='"none" turns the agent\'s tools off.')

    @model_validator(mode="before")
    @classmethod
    def drop_ignored(cls, body: dict[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in body.items() if key not in IGNORED}

    @property
    def wants_usage(self) -> bool:
        return bool(self.stream_options and self.stream_options.include_usage)

    @property
    def has_files(self) -> bool:
        return any(message.files for message in self.messages)

    def as_turn(self, conversation_header: str | None) -> TurnRequest:
        instructions = [m.text for m in self.messages if m.role in ("system", "developer")]
        spoken = [m for m in self.messages if m.role not in ("system", "developer")]
        if not spoken or spoken[-1].role != "user":
            raise Invalid("The last message must be the user's.", field="messages")
        *earlier, last = spoken
        if conversation_header:  # its history comes from the store
            earlier = []
        elif not (last.text.strip() or last.files):
            raise Invalid("The last message is empty.", field="messages")
        require_room([file for message in (*earlier, last) for file in message.files])
        return TurnRequest(
            agent=self.model or None,
            text=last.text,
            uploads=last.as_said().uploads,
            conversation_id=_conversation_id(conversation_header),
            earlier=[
                m.as_said()
                for m in earlier
                if m.role in Role.values and (m.text.strip() or m.files)
            ],
            instructions="\n\n".join(instructions),
            use_tools=self.tool_choice != "none",
        )


def _conversation_id(header: str | None) -> UUID | None:
    try:
        return UUID(header) if header else None
    except ValueError:
        raise NotFound("X-Conversation-Id names no conversation.") from None
