"""Reads an OpenAI chat request as a turn."""

from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from agents.runs.models import Role
from agents.runs.opening import TurnRequest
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
    content: str = Field("", description="Text, or a list of text parts.")

    @field_validator("content", mode="before")
    @classmethod
    def join_parts(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return "" if content is None else content
        return "\n\n".join(map(_text_of, content))


def _text_of(part: Any) -> str:
    match part:
        case {"type": "text", "text": str(text)} | {"type": "refusal", "refusal": str(text)}:
            return text
    raise ValueError('Only parts like {"type": "text", "text": "…"} are supported')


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

    def as_turn(self, conversation_header: str | None) -> TurnRequest:
        instructions = [m.content for m in self.messages if m.role in ("system", "developer")]
        spoken = [m for m in self.messages if m.role not in ("system", "developer")]
        if not spoken or spoken[-1].role != "user":
            raise Invalid("The last message must be the user's.", field="messages")
        *earlier, last = spoken
        if not last.content.strip():
            raise Invalid("The last message is empty.", field="messages")
        return TurnRequest(
            agent=self.model or None,
            text=last.content,
            conversation_id=_conversation_id(conversation_header),
            earlier=[
                (Role(m.role), m.content)
                for m in earlier
                if m.role in Role.values and m.content.strip()
            ],
            instructions="\n\n".join(instructions),
            use_tools=self.tool_choice != "none",
        )


def _conversation_id(header: str | None) -> UUID | None:
    try:
        return UUID(header) if header else None
    except ValueError:
        raise NotFound("X-Conversation-Id names no conversation.") from None
