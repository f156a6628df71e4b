"""Changes to identity providers and their group mappings."""

from core.accounts.caller import Caller
from core.accounts.signin.models import GroupMapping, IdentityProvider
from core.vault.sealing import clean_credential, seal
from core.writes import configuring, delete_unused, save_valid


def require_right(caller: Caller, action: str = "change how people sign in") -> None:
    caller.require_admin(action)
    caller.require_lasting(action)


def save(caller: Caller, row: IdentityProvider | GroupMapping) -> None:
    require_right(caller)
    with configuring(caller):
        save_valid(row)
        row.refresh_from_db()  # a new issuer has cleared the secret


def delete(caller: Caller, row: IdentityProvider | GroupMapping) -> None:
    require_right(caller)
    with configuring(caller):
        delete_unused(row)


def set_client_secret(caller: Caller, provider: IdentityProvider, secret: str | None) -> None:
    """Seals the secret for the issuer that `provider` has. None removes it."""
    require_right(caller)
    with configuring(caller):
        if secret is None:
            provider.secret = None
        else:
            secret = clean_credential(secret, "client_secret")
            provider.secret = seal(secret, provider.secret_ref.purpose)
        provider.save(update_fields=["secret"])
