"""Decides where a step's request may go, and with which secret."""

from typing import TYPE_CHECKING, Any

import httpx2
from pydantic import field_validator

from agents.workflows.expressions.templates import has_placeholder
from agents.workflows.kinds import Keys, Saving, StepKind, step_kind
from agents.workflows.secrets.sending import Credential, credential_for, secret_for
from agents.workflows.steps.http import exchange
from agents.workflows.steps.http.request import READING, HttpRequest
from core.errors import Forbidden, Invalid
from core.outbound import origin_of
from core.outbound.addresses import is_plainly_private

if TYPE_CHECKING:
    from agents.workflows.engine.running import RunningStep


class HttpKeys(Keys):
    http: HttpRequest

    @field_validator("http", mode="before")
    @classmethod
    def _from_an_address(cls, written: Any) -> Any:
        return {"url": written} if isinstance(written, str) else written


@step_kind
class HttpStep(StepKind[HttpKeys]):
    name = "http"
    keys = HttpKeys
    input_help = "The body of the request."
    default_timeout_seconds = 60

    def check(self, keys: HttpKeys, saving: Saving) -> None:
        written, origin = keys.http, keys.http.written_origin
        written.check(saving.input)
        if written.secret is not None:
            if has_placeholder(written.secret):
                raise Invalid("A secret is named, never templated.", field="http.secret")
            secret_for(saving.caller, written.secret, origin)
        elif origin and not saving.caller.is_admin and is_plainly_private(httpx2.URL(origin).host):
            raise Invalid(
                "The address is private, and only an admin may enter one.", field="http.url"
            )

    def run(self, keys: HttpKeys, step: "RunningStep") -> Any:
        written, version = keys.http, step.run.version
        request = written.filled(version.graph.steps[step.row.name].input, step.scope)
        request.headers.setdefault("Idempotency-Key", step.idempotency_key)
        request.headers.setdefault("User-Agent", "agentconsole")
        step.show_input(_shown(request, written.secret))

        credential = _credential(written, request, step)
        if credential:
            request.headers.update(credential.headers)
        # Either way, it was an admin who entered the origin.
        is_admins = bool(
            written.written_origin and version.author and version.author.caller.is_admin
        )
        allow_private = is_admins or credential is not None

        if request.method not in READING:
            step.begin_effect()
        sending = exchange.send(request, allow_private=allow_private, seconds=step.seconds_left)
        answer = exchange.answer_of(step.wait_for(sending))
        if credential:
            answer |= {part: credential.hidden_in(answer[part]) for part in ("headers", "body")}
        exchange.require_success(request.method, answer)
        return answer


def _credential(
    written: HttpRequest, request: httpx2.Request, step: "RunningStep"
) -> Credential | None:
    """By the rights of whoever saved the version, as they are now."""
    if written.secret is None:
        return None
    if (author := step.run.version.author) is None:
        raise Forbidden("Whoever saved this version is gone, and with them its right to a secret.")
    return credential_for(author.caller, written.secret, origin_of(request.url))


def _shown(request: httpx2.Request, secret: str | None) -> dict[str, Any]:
    shown = {"method": request.method, "url": str(request.url), "secret": secret}
    return {
        key: value for key, value in (shown | {"body": request.content.decode()}).items() if value
    }
