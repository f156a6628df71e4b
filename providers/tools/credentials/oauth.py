"""The requests of OAuth. The MCP SDK makes them and stores nothing. It is slow to import."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace

import httpx2
from mcp.client.oauth import (
    AuthorizationRequiredError,
    AuthorizationServerMetadata,
    Challenge,
    Discovery,
    OAuthError,
    OAuthSteps,
    OAuthUnavailableError,
    PendingAuthorization,
    RegisteredClient,
    ServerSettings,
    StepContext,
    Tokens,
)

from core.outbound import Refused, origin_of
from core.outbound.addresses import is_public
from core.outbound.transport import GuardedTransport
from providers.tools.credentials.errors import AuthorizationFailed, GrantEnded
from providers.tools.credentials.models import MAX_SCOPE_CHARS, SCOPE, OAuthSetup
from providers.tools.models import ServerKind

STEP_SECONDS = 30
MAX_RESPONSE_BYTES = 2**20

NOT_NAMED = (
    "Its authorization server is at a private or unencrypted address. "
    "An admin must name it as the server's authorization server."
)
NO_CLIENT = "Its authorization server registers no clients. An admin must enter a client ID."
NO_METADATA = "It publishes no OAuth metadata. An admin must enter its OAuth addresses."
CAUSES = {
    "access_denied": "Access was not granted.",
    "client_rejected": "Its authorization server refused the client ID or secret.",
    "expired": "Signing in took too long. Connect again.",
    "issuer_mismatch": "Its authorization server calls itself by another address.",
    "iss_mismatch": "The answer came from another authorization server.",
    "metadata_not_found": NO_METADATA,
    "pkce_not_advertised": "Its authorization server does not offer PKCE with S256.",
    "registration_not_supported": NO_CLIENT,
    "registration_refused": NO_CLIENT,
    "resource_mismatch": "Its OAuth metadata describes another server.",
    "unsafe_url": NOT_NAMED,
}
UNREACHABLE = "It or its authorization server cannot be reached."

_steps = OAuthSteps()


@dataclass(frozen=True, slots=True)
class _PrivateIfEntered(httpx2.AsyncBaseTransport):
    origins: list[str]

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        is_entered = origin_of(request.url) in self.origins
        transport = GuardedTransport(is_entered, MAX_RESPONSE_BYTES, STEP_SECONDS)
        return await transport.handle_async_request(request)


class Authority:
    """The authorization server of one tool server. Each method may raise AuthorizationFailed."""

    def __init__(self, setup: OAuthSetup, client_secret: str | None) -> None:
        self._setup, self._client_secret = setup, client_secret
        self._issuer = setup.authorization_server or (
            origin_of(setup.token_url) if setup.token_url else None
        )
        self._is_mcp = setup.server.kind == ServerKind.MCP
        # An OpenAPI server's own address is that of its document.
        server = setup.server
        self._resource = server.url if self._is_mcp else server.base_url or origin_of(server.url)

    async def start(self, redirect_uri: str, further_scopes: Sequence[str]) -> PendingAuthorization:
        async with self._step(redirect_uri) as context:
            found = await self._discover(context)
            self._check_sign_in_page(found.authorization_server.authorization_endpoint)
            scopes = await _steps.select_scopes(context, found)
            scopes = list(dict.fromkeys([*scopes, *further_scopes]))
            client = await _steps.get_client(context, found, scopes)
            return await _steps.start_authorization(context, found, client, scopes)

    async def finish(self, pending: str, callback_url: str) -> Tokens:
        async with self._step() as context:
            started = PendingAuthorization.model_validate_json(pending)
            return await _steps.finish_authorization(context, started, callback_url)

    async def renew(self, stored: str | None) -> Tokens:
        async with self._step() as context:
            if self._setup.is_personal:
                return await _steps.refresh(context, Tokens.model_validate_json(stored or ""))
            found, client = await self._discover(context), context.settings.client
            return await _steps.request_tokens(
                context, found, client, self._setup.scopes, grant_type="client_credentials"
            )

    async def revoke(self, stored: str) -> None:
        async with self._step() as context:
            await _steps.revoke(context, Tokens.model_validate_json(stored))

    async def _discover(self, context: StepContext) -> Discovery:
        setup = self._setup
        if setup.token_url and self._issuer:
            entered = AuthorizationServerMetadata(
                issuer=self._issuer,
                token_endpoint=setup.token_url,
                authorization_endpoint=setup.authorization_url or None,
                code_challenge_methods_supported=("S256",),
            )
            # It passes through the person's browser, and a query may hold a credential.
            resource = self._resource.partition("?")[0] if setup.is_personal else self._resource
            return Discovery(authorization_server=entered, resource=resource)
        if not self._is_mcp:  # or the SDK would post it an MCP request, to learn this address
            path = httpx2.URL(self._resource).path.rstrip("/")
            metadata = f"{origin_of(self._resource)}/.well-known/oauth-protected-resource{path}"
            challenge = Challenge(server_url=self._resource, params={"resource_metadata": metadata})
            context = replace(context, challenge=challenge)
        return await _steps.discover(context)

    def _check_sign_in_page(self, url: str | None) -> None:
        """The browser goes there and not we, so only an address that spells it out is caught."""
        if url and origin_of(url) not in self._setup.entered_origins:
            host = httpx2.URL(url).host
            with suppress(ValueError):
                if host.rstrip(".").rpartition(".")[2] == "localhost" or not is_public(host):
                    raise AuthorizationFailed(NOT_NAMED)

    @asynccontextmanager
    async def _step(self, redirect_uri: str | None = None) -> AsyncIterator[StepContext]:
        transport = _PrivateIfEntered(self._setup.entered_origins)
        context = StepContext(
            server_url=self._resource,
            settings=self._settings(redirect_uri),
            client_name="agentconsole",
            http_client_factory=lambda: httpx2.AsyncClient(transport=transport, trust_env=False),
        )
        try:
            async with asyncio.timeout(STEP_SECONDS):
                yield context
        except TimeoutError:
            raise AuthorizationFailed(UNREACHABLE) from None
        except OAuthError as error:
            raise _in_our_words(error) from None

    def _settings(self, redirect_uri: str | None) -> ServerSettings:
        setup, client = self._setup, None
        if setup.client_id and self._issuer:
            client = RegisteredClient(
                issuer=self._issuer, client_id=setup.client_id, client_secret=self._client_secret
            )
        # MCP requires `resource`. A plain API's authorization server may refuse it.
        omitted = {"resource": None} if setup.token_url and not self._is_mcp else {}
        return ServerSettings(
            client=client,
            issuer=self._issuer,
            scopes=setup.scopes or None,
            redirect_uri=redirect_uri,
            allow_fixed_redirect_uri=client is not None,
            authorization_params=omitted,
            token_params=omitted,
            allow_insecure_http=True,  # for entered addresses alone
        )


def scopes_demanded(refusal: httpx2.Response) -> list[str]:
    """Those of an `insufficient_scope` challenge."""
    challenge = Challenge.from_response(refusal, str(refusal.url))
    named = challenge.scopes if challenge and challenge.insufficient_scope else ()
    return [scope for scope in named if len(scope) <= MAX_SCOPE_CHARS and SCOPE.fullmatch(scope)]


def _in_our_words(error: OAuthError) -> AuthorizationFailed:
    if isinstance(error.__cause__, Refused) and "private" in str(error.__cause__):
        return AuthorizationFailed(NOT_NAMED)
    if isinstance(error, OAuthUnavailableError):
        return AuthorizationFailed(UNREACHABLE)
    kind = GrantEnded if isinstance(error, AuthorizationRequiredError) else AuthorizationFailed
    # The SDK lets through only a code that is a plain word.
    return kind(CAUSES.get(error.reason, f"OAuth failed ({error.error_code or error.reason})."))
