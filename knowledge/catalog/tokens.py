"""A scope as a Biscuit token. Whoever holds one can add a block, and nobody can take one off.

The first block says whose it is, and is signed by this installation. Every block holds `Terms`,
and the token allows what all of them allow, so a block can only narrow it.
"""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import biscuit_auth as biscuit
from pydantic import TypeAdapter

from core.errors import Forbidden
from core.vault.keys import derive_key, require_master_key
from knowledge.catalog.scope import Scope
from knowledge.catalog.terms import Terms

TERMS_JSON = TypeAdapter(Terms)
# As bytes, because the library prints a block's strings without escaping them.
TERMS = "terms({terms});"
HOLDER = "holder({source}, {person}, {grant})"
# The library's own limit is one millisecond by the clock, which a busy machine passes.
CHECKING_TIME = timedelta(seconds=5)


@dataclass(frozen=True, slots=True)
class Block:
    id: str  # the same in every token that was made from this one
    terms: Terms


def mint(scope: Scope, terms: Terms) -> str:
    facts = _holder(scope) | {"terms": TERMS_JSON.dump_json(terms)}
    builder = biscuit.BiscuitBuilder(f"{TERMS} {HOLDER};", facts)
    return builder.build(_keys().private_key).to_base64()


def attenuate(token: str, terms: Terms) -> str:
    """Offline: it asks no database, and the installation's key signs nothing."""
    block = biscuit.BlockBuilder(TERMS, {"terms": TERMS_JSON.dump_json(terms)})
    return _verified(token).append(block).to_base64()


def blocks_of(token: str, scope: Scope) -> list[Block]:
    """Raises Forbidden unless it was minted here, for this person and the grant they have now."""
    verified = _verified(token)
    try:
        _authorizer(scope).build(verified).authorize()
    except biscuit.AuthorizationError as error:
        raise revoked() from error
    return [
        Block(id, _terms_in(verified.block_source(at)))
        for at, id in enumerate(verified.revocation_ids)
    ]


def revoked() -> Forbidden:
    message = "The grant behind this scope has been revoked, or has expired."
    return Forbidden(message, code="scope_revoked")


def _verified(token: str) -> biscuit.Biscuit:
    try:
        return biscuit.Biscuit.from_base64(token, _keys().public_key)
    except biscuit.BiscuitValidationError as error:
        raise Forbidden("The scope's token is not valid.", code="scope_invalid") from error


def _authorizer(scope: Scope) -> Any:
    builder: Any = biscuit.AuthorizerBuilder(f"allow if {HOLDER};", _holder(scope))
    limits = builder.limits()
    limits.max_time = CHECKING_TIME
    builder.set_limits(limits)
    return builder


def _holder(scope: Scope) -> dict[str, Any]:
    return {
        "source": scope.source.key,
        "person": scope.caller.user_id,
        "grant": scope.grant_id or 0,
    }


def _terms_in(block_source: str) -> Terms:
    (written,) = biscuit.Fact(block_source.partition(";")[0]).terms
    return TERMS_JSON.validate_json(bytes(written))


def _keys() -> biscuit.KeyPair:
    library: Any = biscuit  # its type stubs lack the algorithm
    seed = derive_key(require_master_key(), "scope tokens")
    private = library.PrivateKey.from_bytes(seed, library.Algorithm.Ed25519)
    return biscuit.KeyPair.from_private_key(private)
