from core.accounts.signin.models.authenticator import Authenticator
from core.accounts.signin.models.links import PasswordLink

__all__ = ["Authenticator", "PasswordLink"]
