"""django-allauth speaks the protocol. These classes give it our rows, addresses and way out.

Only a sign-in through a provider imports this, because allauth's views and requests are large.
"""

from io import BytesIO
from typing import Any
from urllib.parse import quote_plus

import httpx2
import requests
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.base.constants import AuthError, AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse

from core import outbound
from core.accounts.signin.addresses import public_url
from core.accounts.signin.admitting import admit
from core.accounts.signin.models.providers import IdentityProvider, is_protected
from core.accounts.signin.oidc.people import Claims, person_for
from core.errors import AppError, Forbidden, Invalid
from core.vault.sealing import unseal

ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")


class ProviderFailed(AppError):
    status = 502
    code = "provider_failed"


def leave_for(request: HttpRequest, row: IdentityProvider, next_url: str) -> HttpResponse:
    return _Provider(request, row).redirect(request, AuthProcess.LOGIN, next_url)


def come_back_from(request: HttpRequest, row: IdentityProvider) -> HttpResponse:
    return OAuth2CallbackView.adapter_view(_Provider(request, row).exchange)(request)


class Adapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> requests.Session:
        return _OutboundSession()

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        """Takes over from allauth, whose own accounts and pages are not used."""
        sent = sociallogin.account.extra_data
        claims = Claims(
            sent["id_token"] | sent.get("userinfo", {}) | {"iss": sent["id_token"]["iss"]}
        )
        person = person_for(sociallogin.provider.row, claims)
        raise ImmediateHttpResponse(admit(request, person, sociallogin.state.get("next", "")))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any, exception: Any, **context: Any
    ) -> None:
        title = provider.row.title
        if exception:  # whose text may quote the provider's answer
            raise ProviderFailed(f"{title} gave no valid token. Check the client id and secret.")
        if error == AuthError.CANCELLED:
            raise Forbidden(f"You cancelled, or {title} turned you away.")
        if "state" in context["extra_context"]:
            raise ProviderFailed(f"{title} answered “{request.GET.get('error', '')[:60]}”.")
        raise Invalid(
            "This sign-in was not started in this browser, or took too long."
            " Start again from the sign-in page."
        )


class _Provider(OpenIDConnectProvider):
    def __init__(self, request: HttpRequest, row: IdentityProvider) -> None:
        app = SocialApp(provider=self.id, provider_id=row.name, client_id=row.client_id)
        app.secret = unseal(row.secret_ref) or ""
        app.settings = {
            "server_url": row.discovery_url,
            "scope": ["openid", *row.scopes.replace(",", " ").split()],
            "oauth_pkce_enabled": True,
        }
        super().__init__(request, app)
        self.row = row
        self.exchange = _Exchange(request, self)

    def get_oauth2_adapter(self, request: HttpRequest) -> "_Exchange":
        return self.exchange

    def extract_uid(self, data: dict[str, Any]) -> str:
        """OpenID Connect requires an ID token, and that userinfo be about the same person."""
        subject = data.get("id_token", {}).get("sub")
        if not (isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()):
            raise OAuth2Error("The ID token is missing, or names nobody.")
        if data.get("userinfo", data["id_token"]).get("sub") != subject:
            raise OAuth2Error("The userinfo is about someone else.")
        return subject


class _Exchange(OpenIDConnectOAuth2Adapter):
    def __init__(self, request: HttpRequest, provider: _Provider) -> None:
        super().__init__(request, provider.row.name)
        self.provider = provider

    def get_provider(self) -> _Provider:
        return self.provider

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return public_url(request, self.provider.row.callback_path)

    def get_access_token_data(
        self, request: HttpRequest, app: SocialApp, client: Any, **options: Any
    ) -> dict[str, Any]:
        if client.basic_auth:  # OAuth has both form-encoded first, which allauth leaves out
            client.consumer_key = quote_plus(app.client_id)
            client.consumer_secret = quote_plus(app.secret)
        return super().get_access_token_data(request, app, client, **options)

    @property
    def openid_config(self) -> dict[str, Any]:
        try:
            config = super().openid_config
            is_usable = config["issuer"] and all(is_protected(config[each]) for each in ENDPOINTS)
        except (requests.RequestException, AttributeError, KeyError, ValueError):
            is_usable = False
        if not is_usable:
            title = self.provider.row.title
            raise ProviderFailed(f"{title} has no usable OpenID configuration. Check its issuer.")
        self.provider.app.settings["fetch_userinfo"] = "userinfo_endpoint" in config
        return config

    @property
    def basic_auth(self) -> bool:
        """The default of OpenID Connect, which a provider assumes of a client unless it is told."""
        methods = self.openid_config.get("token_endpoint_auth_methods_supported")
        has_secret = bool(self.provider.app.secret)
        return has_secret and (not methods or "client_secret_basic" in methods)


class _OutboundSession(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False

    def send(self, request: Any, **options: Any) -> requests.Response:
        try:
            answer = async_to_sync(_fetch)(request)
        except (httpx2.HTTPError, httpx2.InvalidURL, outbound.Refused) as error:
            raise ProviderFailed("The identity provider could not be reached.") from error
        response = requests.Response()
        response.status_code, response.raw = answer.status_code, BytesIO(answer.content)
        response.headers["content-type"] = answer.headers.get("content-type", "")
        return response


async def _fetch(request: Any) -> httpx2.Response:
    if not is_protected(request.url):
        raise ProviderFailed("The identity provider named an address without https://.")
    async with outbound.client(allow_private=True, max_bytes=2**20, timeout=10) as client:
        return await client.request(
            request.method,
            request.url,
            content=request.body,
            headers=dict(request.headers),
            follow_redirects=False,
        )
