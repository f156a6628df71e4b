from typing import Any

from allauth.account import admin as addresses_page  # noqa: F401 - registers EmailAddress
from allauth.account.models import EmailAddress
from allauth.socialaccount import admin as social_pages  # noqa: F401 - registers the others
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.http import HttpRequest

from core.accounts.signin.addresses import public_url
from core.accounts.signin.models import GroupMapping, IdentityProvider
from core.accounts.signin.oidc import services
from core.console import RowsAdmin, badge
from core.console.secrets import SecretField, SecretForm, SecretsAdmin

admin.site.unregister([EmailAddress, SocialAccount, SocialApp, SocialToken])  # they stay empty


class IdentityProviderForm(SecretForm):
    secret_field = "client_secret"
    address_fields = ("issuer",)

    client_secret = SecretField(
        label="Client secret", help_text="It is stored sealed, and never shown again."
    )


@admin.register(IdentityProvider)
class IdentityProviders(SecretsAdmin):
    save_row = services.save
    delete_row = services.delete
    set_secret = services.set_client_secret
    secret_ref = "secret_ref"
    admins_only = True
    audit_kind = "identity_provider"
    when_empty = "Add your company's OpenID Connect provider, and people can sign in with it."
    when_deleted = "Its mappings go too. Its people keep their accounts, and need another way in."

    form = IdentityProviderForm
    change_form_template = "signin/provider.html"
    list_display = ["name", "issuer", "standing", "added"]
    search_fields = ["name"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        removable = ["remove_secret"] if obj and obj.has_secret else []
        return [
            *("name", "label", "issuer", "client_id", "client_secret", *removable),
            *("scopes", "groups_claim", "require_group", "match_by_email", "enabled"),
        ]

    def context_of(self, request: HttpRequest, provider: IdentityProvider) -> dict[str, Any]:
        return {
            "standing": self.standing(provider),
            "redirect_uri": public_url(request, provider.callback_path),
            "mappings": provider.mappings.select_related("organization"),
        }

    @admin.display(description="status")
    def standing(self, provider: Any) -> str:
        if not provider.enabled:
            return badge("off")
        return badge("on", "good") if provider.has_secret else badge("no secret", "warn")


@admin.register(GroupMapping)
class GroupMappings(RowsAdmin):
    save_row = services.save
    delete_row = services.delete
    admins_only = True
    audit_kind = "group_mapping"
    when_empty = (
        "A mapping gives everyone in an identity provider's group an organization or role. "
        "Add the provider first, then a mapping for each group."
    )
    when_deleted = "People lose what it gave them when they next sign in through the provider."

    fields = ["provider", "group", "organization", "role"]
    list_display = ["group", "provider", "organization", "role"]
    list_select_related = ["provider", "organization"]
    search_fields = ["group"]
