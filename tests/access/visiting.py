"""Sends a rule's request as somebody, through the door that serves it, and reads the answer."""

import asyncio
import io
import json
import re
import zipfile
from dataclasses import dataclass

from channels.testing import WebsocketCommunicator
from django.conf import settings
from django.contrib import messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from agentconsole import asgi
from agents.chat.browser.consumer import SIGNED_OUT
from tests.access.routes import SOCKET
from tests.access.rules import File

CSRF_TOKEN = "c" * 32
PATIENCE = 30
HOST = "localhost"
CHANGING = re.compile(r'(csrfmiddlewaretoken" value|nonce)="[^"]*"')
DOOR = re.compile(r"/v1/.*|/mcp|/chat|/ag-ui/.*|/api/v1/conversations/[^/]+/events")


@dataclass(frozen=True)
class Credentials:
    token: str = ""
    session: str = ""
    knows_csrf_token: bool = True

    @property
    def headers(self):
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if self.session:
            headers["Cookie"] = (
                f"{settings.SESSION_COOKIE_NAME}={self.session}; "
                f"{settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}"
            )
        else:
            headers["Cookie"] = f"{settings.CSRF_COOKIE_NAME}={CSRF_TOKEN}"
        return headers | ({"X-CSRFToken": CSRF_TOKEN} if self.knows_csrf_token else {})


@dataclass(frozen=True)
class Answer:
    status: int
    text: str
    is_refusal: bool
    asks_to_sign_in: bool = False

    def __str__(self):
        words = re.sub(r"(?s)<(script|style|nav|head)\b.*?</\1>|<[^>]*>", " ", self.text)
        errors = re.findall(r'(?s)class="[^"]*error[^"]*"[^>]*>(.*?)</[upd]', self.text)
        return f"{self.status} {' '.join(' '.join([*errors, words]).split())[:300]}"


def takes_tokens(rule):
    path = rule.route[1].partition("#")[0]
    return rule.verb != SOCKET and bool(path.startswith("/api/v1/") or DOOR.fullmatch(path))


class Visitor:
    def __init__(self, http):
        self._http = http
        self._django = Client(enforce_csrf_checks=True, raise_request_exception=False)

    def send(self, credentials, verb, target, body=None, headers=None):
        path, _, choice = target.partition("#")
        headers = credentials.headers | (headers or {})
        if verb == SOCKET:
            return asyncio.run(_over_socket(path, headers, choice, body))
        if DOOR.fullmatch(path):
            if choice:
                body = {"jsonrpc": "2.0", "id": 1, "method": choice, "params": body or {}}
            return self._at_door(verb, path, headers, body)
        return self._to_django(verb, path, headers, {"action": choice, **body} if choice else body)

    def _to_django(self, verb, path, headers, body):
        self._django.cookies.clear()
        has_file = isinstance(body, dict) and any(isinstance(v, File) for v in body.values())
        if verb == "POST" and (has_file or not path.startswith("/api/v1/")):
            fields = {name: _as_field(value) for name, value in (body or {}).items()}
            response = self._django.post(path, fields, headers=headers)
        else:
            sent = "" if body is None else json.dumps(body)
            response = self._django.generic(verb, path, sent, "application/json", headers=headers)

        told = list(messages.get_messages(response.wsgi_request))
        location, content = response.get("Location", ""), _text_of(response.getvalue())
        is_sent_away = bool(re.match(r"/(sign-in|admin/login)/(\?|$)", location))
        is_refusal = (
            response.status_code >= 400
            or is_sent_away
            or any(message.level == messages.ERROR for message in told)
            or content.startswith('{"status":"rejected"')
        )
        shown = [location, response.get("Content-Disposition", ""), *map(str, told), content]
        text = CHANGING.sub("", "\n".join(shown))
        return Answer(
            response.status_code, text, is_refusal, is_sent_away or response.status_code == 401
        )

    def _at_door(self, verb, path, headers, body):
        headers = {"Accept": "application/json, text/event-stream", **headers}
        lines = []
        with self._http.stream(verb, path, json=body, headers=headers) as response:
            for line in response.iter_lines():
                lines.append(line)
                if "RUN_FINISHED" in line:  # a conversation's events would go on for ever
                    break
        text, status = "\n".join(lines), response.status_code
        is_refusal = status >= 400 or bool(re.search('"isError":true|"error":|RUN_ERROR', text))
        return Answer(status, text, is_refusal, status == 401)


def _as_field(value):
    if isinstance(value, File):
        return SimpleUploadedFile(value.name, value.content.encode())
    return value


def _text_of(content):
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as files:
            content = b"\n".join(name.encode() + files.read(name) for name in files.namelist())
    return content.decode(errors="replace")


async def _over_socket(path, headers, action, details):
    """Answers with the status that HTTP would have given."""
    headers = {"Host": HOST, "Origin": f"http://{HOST}", **headers}
    if "X-CSRFToken" not in headers:  # a socket has no such token: it is told by its origin
        headers["Origin"] = "http://elsewhere.test"
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    socket = WebsocketCommunicator(asgi.application, path, encoded)
    try:
        if not (await socket.connect(PATIENCE))[0]:
            return Answer(403, "", True)
        if (await socket.receive_output(PATIENCE)).get("code") == SIGNED_OUT:
            return Answer(401, "", True, True)
        if not action:
            return Answer(200, "", False)
        await socket.send_json_to({"id": 1, "action": action, **details})
        frames = await _frames_until(socket, "reply")
        if error := frames[-1].get("error"):
            status = {"internal_error": 500, "forbidden": 403}.get(error["code"], 404)
            return Answer(status, json.dumps(frames), True)
        if "run" in frames[-1]:
            frames += await _frames_until(socket, "ended")
        return Answer(200, json.dumps(frames), False)
    finally:
        await socket.disconnect(timeout=PATIENCE)


async def _frames_until(socket, kind):
    frames = [await socket.receive_json_from(PATIENCE)]
    while frames[-1]["type"] != kind:
        frames.append(await socket.receive_json_from(PATIENCE))
    return frames
