"""Reads AG-UI's request: its messages as OpenAI's, and its resume entries as verdicts."""

from typing import Any

from ag_ui import core as ag
from pydantic import BaseModel, ConfigDict, Field

from agents.chat.openai.requests import ChatRequest
from core.errors import Invalid
from core.parsing import parse_as


class Verdict(BaseModel):
    """The call runs with the arguments that were shown, or not at all."""

    model_config = ConfigDict(extra="forbid", strict=True)

    approved: bool
    reason: str = Field("", description="The model is told it.")


def verdict_of(entry: ag.ResumeEntry) -> Verdict:
    if entry.status == "cancelled":
        return Verdict(approved=False)
    try:
        return parse_as(Verdict, entry.payload or {})
    except Invalid:
        message = 'A payload is {"approved": true or false}, and may add only a "reason".'
        raise Invalid(message, field="resume") from None


def as_chat_request(agent: str, request: ag.RunAgentInput) -> ChatRequest:
    context = [
        {"role": "system", "content": f"{each.description}: {each.value}"}
        for each in request.context or ()
    ]
    messages = [
        {"role": message.role, "content": _content(message.content)}
        for message in request.messages
        if message.role in ("system", "developer", "user", "assistant")
        and not message.subagent_run_id
    ]
    return parse_as(ChatRequest, {"model": agent, "messages": messages + context})


def _content(content: Any) -> Any:
    return [_part(part) for part in content] if isinstance(content, list) else content


def _part(part: Any) -> dict[str, Any]:
    if isinstance(part, ag.TextPart):
        return {"type": "text", "text": part.text}
    if not isinstance(part, ag.ImagePart | ag.DocumentPart):
        raise Invalid("A part must be text, an image or a document.", field="messages")
    if not isinstance(part.source, ag.DataSource):
        raise Invalid("Send a file itself, as `data`. No address is fetched.", field="messages")
    data = f"data:{part.source.mime_type};base64,{part.source.value}"
    if isinstance(part, ag.ImagePart):
        return {"type": "image_url", "image_url": {"url": data}}
    name = part.metadata.get("filename") if isinstance(part.metadata, dict) else None
    return {"type": "file", "file": {"file_data": data, "filename": name}}
