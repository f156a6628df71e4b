from core.accounts.signin.models.links import PasswordLink

__all__ = ["PasswordLink"]
