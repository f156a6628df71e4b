from core.accounts.signin.models.authenticator import Authenticator
from core.accounts.signin.models.links import PasswordLink
from core.accounts.signin.models.providers import GroupMapping, Identity, IdentityProvider

__all__ = ["Authenticator", "GroupMapping", "Identity", "IdentityProvider", "PasswordLink"]
