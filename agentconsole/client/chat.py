import json
from collections.abc import Generator
from dataclasses import dataclass

import httpx2

from agentconsole.client.api import Client, Refused
from core.errors import AppError


@dataclass
class Chat:
    """One stored conversation with an agent."""

    client: Client
    agent: str
    conversation: str | None = None

    def ask(self, text: str) -> Generator[str, None, None]:
        """The answer as it is written. Closing the iterator cancels the run."""
        body = {
            "model": self.agent,
            "stream": True,
            "messages": [{"role": "user", "content": text}],
        }
        headers = {"X-Conversation-Id": self.conversation} if self.conversation else {}
        with self.client.stream("POST", "/v1/chat/completions", json=body, headers=headers) as sent:
            self.conversation = sent.headers.get("X-Conversation-Id")
            for event in httpx2.EventSource(sent):
                if event.data == "[DONE]":
                    return
                chunk = json.loads(event.data)
                if "error" in chunk:
                    raise Refused(chunk["error"])
                yield "".join(choice["delta"].get("content") or "" for choice in chunk["choices"])
        raise AppError("The answer was cut short.")
