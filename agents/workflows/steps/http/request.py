"""What an HTTP step may say, and the request that it comes to."""

import json
import re
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlencode

import httpx2
from pydantic import Field, field_validator, model_validator

from agents.workflows.expressions import templates
from agents.workflows.expressions.tree import Scope, WrongValue, sort_of
from agents.workflows.kinds import Keys
from core.errors import Invalid
from core.outbound import origin_of

JSON, FORM, TEXT = "application/json", "application/x-www-form-urlencoded", "text/plain"
READING = ("GET", "HEAD")

# Host could send a secret to another site behind the same server. The rest frame the message.
_NOT_YOURS = ("host", "content-length", "transfer-encoding", "connection", "upgrade", "expect")


class HttpRequest(Keys):
    url: str = Field(title="URL")
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"] | None = None
    query: dict[str, Any] = {}
    headers: dict[str, str | int | float | bool] = {}
    secret: str | None = None

    @field_validator("method", mode="before")
    @classmethod
    def _in_capitals(cls, method: Any) -> Any:
        return method.upper() if isinstance(method, str) else method

    @model_validator(mode="before")
    @classmethod
    def _without_a_body(cls, written: Any) -> Any:
        if isinstance(written, dict) and written.keys() & {"body", "json", "data"}:
            raise ValueError("The body is the step's “input”, beside “http”.")
        return written

    @property
    def written_origin(self) -> str | None:
        """None if a template has a say in it."""
        fixed = self.url.partition("{{")[0]
        if fixed != self.url and not re.search("://[^/?#]*[/?#]", fixed):
            return None
        return origin_at(fixed)

    @property
    def media_type(self) -> str:
        """Of the Content-Type that is written, if one is."""
        given = {name.lower(): value for name, value in self.headers.items()}
        return str(given.get("content-type", "")).partition(";")[0].strip().lower()

    def method_with(self, body: Any) -> str:
        return self.method or ("GET" if body is None else "POST")

    def check(self, body: Any) -> None:
        for name in self.headers:
            field = f"http.headers.{name}"
            if not re.fullmatch("[A-Za-z0-9_.-]+", name) or name.lower() in _NOT_YOURS:
                raise Invalid("A step cannot send a header of this name.", field=field)
        if templates.has_placeholder(self.media_type):
            problem = "Write the Content-Type out: it decides how values are escaped."
            raise Invalid(problem, field="http.headers")
        if body is not None and self.method in READING:
            raise Invalid(f"A {self.method} has no body. Use `query`.", field="input")
        if _mixes_values_in(body) and not (
            _is_json(self.media_type) or self.media_type in ("", TEXT)
        ):
            problem = f"Values cannot be escaped for {self.media_type}."
            advice = " Write the form as keys and values." if self.media_type == FORM else ""
            raise Invalid(problem + advice, field="input")

    def filled(self, body: Any, scope: Scope) -> httpx2.Request:
        """`body` is the step's input as it is written."""
        url = templates.render_url(self.url, scope).strip().partition("#")[0]
        if added := _form_of(templates.render(self.query, scope)):
            url += f"{'&' if '?' in url else '?'}{added}"
        origin_at(url)
        headers = httpx2.Headers(
            {name: templates.render_header(value, scope) for name, value in self.headers.items()}
        )
        content = None
        if body is not None:
            usual_type, content = self._body(body, scope)
            headers.setdefault("Content-Type", usual_type)
        return httpx2.Request(self.method_with(body), url, headers=headers, content=content)

    def _body(self, written: Any, scope: Scope) -> tuple[str, str]:
        is_text = isinstance(written, str) and not templates.stands_alone(written)
        if is_text and _is_json(self.media_type):
            return JSON, templates.render_json(written, scope)
        value = templates.render(written, scope)
        if isinstance(value, str) and not _is_json(self.media_type):
            return f"{TEXT}; charset=utf-8", value
        if self.media_type != FORM:
            return JSON, json.dumps(value, ensure_ascii=False)
        if not isinstance(value, Mapping):
            raise WrongValue(f"A form needs keys and values, and the input is {sort_of(value)}.")
        return FORM, _form_of(value)


def origin_at(address: str) -> str:
    try:
        origin = origin_of(address.strip())
    except ValueError as error:
        raise Invalid(str(error), field="http.url") from None
    if httpx2.URL(address.strip()).userinfo:
        raise Invalid("Leave credentials out of it, and name a `secret`.", field="http.url")
    return origin


def _is_json(media_type: str) -> bool:
    return media_type.endswith(("/json", "+json"))


def _mixes_values_in(body: Any) -> bool:
    is_template = isinstance(body, str) and templates.has_placeholder(body)
    return is_template and not templates.stands_alone(body)


def _form_of(fields: Mapping[str, Any]) -> str:
    """A list repeats its key, and null leaves it out."""
    return urlencode(
        [
            (key, templates.as_text(item))
            for key, value in fields.items()
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
    )
