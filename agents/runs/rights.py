"""Work that has waited goes on only while the token that asked for it exists."""

from dataclasses import replace

from core.accounts.caller import Caller
from core.accounts.models import Token
from core.errors import Forbidden


def by_same_token(caller: Caller, token_id: int | None) -> Caller:
    if token_id and not Token.objects.filter(id=token_id).exists():
        raise Forbidden("The token that started the run has been revoked.", code="token_revoked")
    return replace(caller, token_id=token_id)
