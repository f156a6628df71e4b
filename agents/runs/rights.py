"""Work that has waited goes on only while the token that asked for it holds, and within it."""

from dataclasses import replace

from core.accounts.caller import Caller
from core.accounts.models import Token
from core.errors import Forbidden


def by_same_token(caller: Caller, token_id: int | None) -> Caller:
    if token_id is None:
        return caller
    if (token := Token.objects.filter(id=token_id).first()) is None:
        raise Forbidden("The token that started the run has been revoked.", code="token_revoked")
    if token.has_expired:
        raise Forbidden("The token that started the run has expired.", code="token_expired")
    return replace(caller, token_id=token_id, limits=token.limits)
