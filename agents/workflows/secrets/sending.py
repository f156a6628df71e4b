"""Opens a secret for one request, and keeps it out of what comes back."""

import base64
import html
import json
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus

from agents.workflows.models.secret import NamedSecret
from agents.workflows.secrets.services import MIN_VALUE_LENGTH
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid
from core.vault.sealing import unseal

HIDDEN = "[secret]"


@dataclass(frozen=True)
class Credential:
    header: str
    value: str = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        if self.header:
            return {self.header: self.value}
        return {"Authorization": f"Bearer {self.value}"}

    def hidden_in(self, answer: Any) -> Any:
        """Parsed JSON or text, without any spelling of the value that a server may echo."""
        match answer:
            case dict():
                return {self.hidden_in(key): self.hidden_in(item) for key, item in answer.items()}
            case list():
                return [self.hidden_in(item) for item in answer]
            case str():
                return self._spellings.sub(HIDDEN, answer)
        return HIDDEN if self._spellings.search(str(answer)) else answer

    @cached_property
    def _spellings(self) -> re.Pattern[str]:
        # Of "Token abc…", a server may repeat only what follows the scheme.
        parts = {self.value, self.value.rpartition(" ")[2], *self.headers.values()}
        found = {
            spelling
            for part in parts
            if len(part) >= MIN_VALUE_LENGTH
            for spelling in _spellings_of(part)
        }
        longest_first = sorted(found, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, longest_first)), re.IGNORECASE)


def _spellings_of(text: str) -> list[str]:
    in_json = json.dumps(text)[1:-1]
    encodings = (base64.b64encode, base64.urlsafe_b64encode)
    return [
        *(text, in_json, in_json.replace("/", r"\/"), html.escape(text)),
        *(quote(text), quote(text, safe=""), quote_plus(text)),
        *(encode(text.encode()).decode().rstrip("=") for encode in encodings),
    ]


def secret_for(author: Caller, name: str, origin: str | None) -> NamedSecret:
    """The one that a step names. `origin` is None while a template has yet to choose it."""
    if not (secret := NamedSecret.objects.usable_by(author).filter(name=name).first()):
        problem = f"There is no secret “{name}” that {author.username} may use."
        raise Invalid(problem, code="unknown_secret", field="http.secret")
    if origin and origin not in secret.origins:
        problem = (
            f"No admin has bound the secret {name} to {origin}."
            " Ask one to add that origin to it, under Secrets."
        )
        raise Invalid(problem, code="secret_not_bound", field="http.secret")
    return secret


def credential_for(author: Caller, name: str, origin: str) -> Credential:
    secret = secret_for(author, name, origin)
    if (value := unseal(secret.value_ref)) is None:
        problem = f"The secret {name} has no value that opens. An admin can give it again."
        raise Conflict(problem, code="secret_missing")
    return Credential(secret.header, value)
