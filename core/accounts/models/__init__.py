from core.accounts.models.audit import AuditEntry, audited
from core.accounts.models.credentials import SignInLink, Token
from core.accounts.models.owned import Owned, OwnedQuerySet
from core.accounts.models.people import Membership, Organization, Role, User

__all__ = [
    "AuditEntry",
    "Membership",
    "Organization",
    "Owned",
    "OwnedQuerySet",
    "Role",
    "SignInLink",
    "Token",
    "User",
    "audited",
]
