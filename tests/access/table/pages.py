"""The pages outside the console, which members have too."""

from tests.access.rules import (
    ADMINS,
    ANYONE,
    NOBODY,
    OWNER_ALONE,
    OWNER_AND_ADMINS,
    SIGNED_IN,
    rule,
    table,
)

PASSWORD = {"password": "high-water-7", "again": "high-water-7"}

# fmt: off
RULES = table(
    rule("GET /healthz", ANYONE),
    rule("GET /readyz", ANYONE),
    rule("GET /api/docs", ANYONE),

    rule("GET POST PUT /sign-in/", ANYONE, reads=True),
    rule("GET /sign-in/{sign_in_link}", ANYONE),
    rule("GET POST /sign-in/forgotten/", ANYONE, {"name": "guest"}, reads=True),
    rule("GET POST /sign-in/password/{invitation}", ANYONE, PASSWORD),
    rule("GET POST /sign-in/code/", NOBODY, {"code": "123456"}),  # who has not given a password
    rule("GET /sign-in/oidc/{issuer}/", ANYONE),
    rule("GET /sign-in/oidc/{issuer}/callback", ANYONE, stops_at="not started in this browser"),
    rule("POST /sign-out/", ANYONE, stops_at="/sign-in/"),

    rule("GET POST /", SIGNED_IN),
    rule("GET POST /account/", SIGNED_IN, reads=True),
    rule("POST /account/profile/", SIGNED_IN, {"full_name": "New"}),
    rule("POST /account/password/", SIGNED_IN, PASSWORD),
    rule("POST /account/tokens/", SIGNED_IN, {"name": "new"}),
    rule("POST /account/tokens/{token_id}/replace/", OWNER_ALONE),
    rule("POST /account/tokens/{token_id}/revoke/", OWNER_ALONE),
    rule("GET POST /account/two-step/", SIGNED_IN),
    rule("GET POST /account/two-step/scan/", SIGNED_IN),
    rule("GET POST /account/two-step/change/", SIGNED_IN),
    rule("GET /account/notices/", SIGNED_IN),
    rule("GET /account/notices/{notice}/", OWNER_ALONE),
    rule("POST /account/notices/read/", SIGNED_IN),
    rule("GET POST /account/notices/channels/", SIGNED_IN),
    rule("GET /progress/{ticket}", SIGNED_IN),
    rule("GET /privacy/", SIGNED_IN),
    rule("POST /privacy/", ADMINS, {"job_days": 3, "failed_job_days": 3}),
    rule("GET /privacy/export", SIGNED_IN),
    rule("POST /connections/{connected}/connect/", OWNER_AND_ADMINS, reads=True),
    rule("POST /connections/{connected}/disconnect/", OWNER_ALONE),
    rule("GET /oauth/callback/{connected_id}", SIGNED_IN, stops_at="Not connected"),

    rule("GET /chat/", SIGNED_IN),
    rule("GET /chat/?agent={agent}", SIGNED_IN),
    rule("GET /chat/{conversation}", SIGNED_IN),  # an empty frame, which the socket fills
    rule("GET /chat/agents", SIGNED_IN),
    rule("GET /chat/approvals", SIGNED_IN),
    rule("GET /chat/approvals?decided", SIGNED_IN),
    rule("GET /chat/approvals/count", SIGNED_IN),
    rule("POST /chat/approvals/{approval}/approve", OWNER_AND_ADMINS),
    rule("POST /chat/approvals/{approval}/deny", OWNER_AND_ADMINS),
    rule("GET /chat/memories", SIGNED_IN),
    rule("POST /chat/memories/forget-all", SIGNED_IN),
    rule("POST /chat/memories/{memory}/correct", OWNER_ALONE, {"text": "New"}),
    rule("POST /chat/memories/{memory}/forget", OWNER_ALONE),
    rule("POST /chat/{conversation}/reflect", OWNER_ALONE),

    rule("GET /results/{receipt}", OWNER_AND_ADMINS),
    rule("GET /dashboards/", SIGNED_IN),
    rule("GET /dashboards/{team_id}", OWNER_AND_ADMINS),
    rule("GET /dashboards/datasets", SIGNED_IN),
    rule("POST /dashboards/datasets/{derived}/delete", OWNER_ALONE),
    rule("GET /dashboards/charts/{chart}", OWNER_ALONE),
    rule("GET POST /dashboards/publications/{proposal}", OWNER_AND_ADMINS, {"decision": "deny"}),
    rule("GET /dashboards/publications/{proposal}/card", OWNER_AND_ADMINS),
)
# fmt: on
