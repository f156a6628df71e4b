"""Changes to people, organizations, tokens and sign-in links."""

from core.accounts.services.people import (
    change_own_password,
    change_own_profile,
    delete_organization,
    delete_user,
    ensure_first_admin,
    free_username,
    save_organization,
    save_user,
    see_off,
)
from core.accounts.services.reads import record_read, record_reads
from core.accounts.services.sign_in_links import create_sign_in_link, redeem_sign_in_link
from core.accounts.services.tokens import (
    MAX_TOKEN_AGENTS,
    delete_token,
    issue_token,
    rename_token,
    replace_token,
)

__all__ = [
    "MAX_TOKEN_AGENTS",
    "change_own_password",
    "change_own_profile",
    "create_sign_in_link",
    "delete_organization",
    "delete_token",
    "delete_user",
    "ensure_first_admin",
    "free_username",
    "issue_token",
    "record_read",
    "record_reads",
    "redeem_sign_in_link",
    "rename_token",
    "replace_token",
    "save_organization",
    "save_user",
    "see_off",
]
