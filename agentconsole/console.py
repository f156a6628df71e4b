"""How the console looks, and its sidebar. The settings import this, so it imports no models."""

from typing import Any

from django.templatetags.static import static

INDIGO = {
    "50": "oklch(96.2% .018 272.314)",
    "100": "oklch(93% .034 272.788)",
    "200": "oklch(87% .065 274.039)",
    "300": "oklch(78.5% .115 274.713)",
    "400": "oklch(67.3% .182 276.935)",
    "500": "oklch(64% .2 277.117)",
    "600": "oklch(51.1% .262 276.966)",
    "700": "oklch(45.7% .24 277.023)",
    "800": "oklch(39.8% .195 277.366)",
    "900": "oklch(35.9% .144 278.697)",
    "950": "oklch(25.7% .09 281.288)",
}


def _page(title: str, icon: str, link: str, *, admins_only: bool = False) -> dict[str, Any]:
    def is_offered(request: Any) -> bool:
        return request.user.caller.is_admin or not admins_only

    return {"title": title, "icon": icon, "link": link, "permission": is_offered}


SIDEBAR = {
    "": [
        _page("Home", "home", "/admin/"),
        _page("Chat", "chat_bubble", "/chat/"),
        _page("Dashboards", "bar_chart", "/dashboards/"),
        _page("Approvals", "inbox", "/chat/approvals")
        | {"badge": "agents.chat.browser.inbox.count_waiting"},
        _page("Notices", "notifications", "/account/notices/")
        | {"badge": "core.notices.views.count_unread"},
    ],
    "Build": [
        _page("Agents", "smart_toy", "/admin/agents/agent/"),
        _page("Workflows", "flowsheet", "/admin/workflows/workflow/"),
        _page("Knowledge", "library_books", "/admin/knowledge/document/"),
        _page("State", "database", "/admin/state/namespace/"),
        _page("Sources", "table", "/admin/catalog/source/"),
        _page("Queries", "manage_search", "/admin/catalog/loggedquery/"),
        _page("Writes", "post_add", "/admin/catalog/recordwrite/"),
        _page("Skills", "school", "/admin/agents/skill/"),
        _page("Prompts", "edit_note", "/admin/agents/prompt/"),
        _page("Model configs", "tune", "/admin/providers/modelconfig/"),
    ],
    "Prove": [
        _page("Suites", "checklist", "/admin/evals/suite/"),
        _page("Eval runs", "experiment", "/admin/evals/evalrun/"),
        _page("Gates", "verified_user", "/admin/evals/gate/"),
        _page("Replays", "replay", "/admin/evals/replay/"),
        _page("Feedback", "thumbs_up_down", "/admin/runs/feedback/")
        | {"badge": "evals.feedback.admin.count_complaints"},
    ],
    "Watch": [
        _page("Conversations", "forum", "/admin/runs/conversation/"),
        _page("Runs", "timeline", "/admin/runs/run/"),
        _page("Workflow runs", "conversion_path", "/admin/workflows/workflowrun/"),
        _page("Extractions", "table_view", "/admin/extractors/extraction/"),
        _page("Schedules", "schedule", "/admin/schedules/schedule/"),
        _page("Jobs", "pending_actions", "/admin/jobs/job/"),
        _page("Audit log", "history", "/admin/accounts/auditentry/", admins_only=True),
    ],
    "Connect": [
        _page("Providers", "cloud", "/admin/providers/provider/"),
        _page("Models", "neurology", "/admin/providers/languagemodel/"),
        _page("Embedding model", "scatter_plot", "/admin/search/space/", admins_only=True),
        _page("MCP servers", "handyman", "/admin/tools/server/"),
        _page("Database functions", "function", "/admin/agents/allowedfunction/"),
        _page("Secrets", "lock", "/admin/workflows/namedsecret/", admins_only=True),
        _page("Webhooks", "webhook", "/admin/workflows/webhook/"),
        _page("Trace backends", "account_tree", "/admin/tracing/backend/", admins_only=True),
    ],
    "Money": [
        _page("Budgets", "savings", "/admin/spending/budget/"),
        _page("Rate limits", "speed", "/admin/spending/ratelimit/"),
        _page("Ledger", "receipt_long", "/admin/spending/charge/"),
    ],
    "Access": [
        _page("People", "person", "/admin/accounts/user/", admins_only=True),
        _page("Organizations", "groups", "/admin/accounts/organization/", admins_only=True),
        _page("Tokens", "key", "/admin/accounts/token/"),
        _page("Who can reach", "policy", "/admin/access/", admins_only=True),
        _page("Identity providers", "passkey", "/admin/signin/identityprovider/", admins_only=True),
        _page("Group mappings", "group_add", "/admin/signin/groupmapping/", admins_only=True),
        _page("Privacy", "shield_person", "/privacy/"),
    ],
}

UNFOLD = {
    "SITE_TITLE": "agentconsole",
    "SITE_HEADER": "agentconsole",
    "SITE_URL": None,
    "SITE_ICON": lambda request: static("console/icon.svg"),
    "SITE_FAVICONS": [{"rel": "icon", "href": lambda request: static("console/icon.svg")}],
    "SHOW_HISTORY": False,
    "BORDER_RADIUS": "8px",
    "COLORS": {"primary": INDIGO},
    "STYLES": [lambda request: static("console/console.css")],
    "SCRIPTS": [lambda request: static("console/console.js")],
    "ACCOUNT": {
        "navigation": [
            {"title": "Your account", "link": "/account/"},
            {"title": "API reference", "link": "/api/docs"},
        ]
    },
    "SIDEBAR": {
        "navigation": [{"title": title, "items": pages} for title, pages in SIDEBAR.items()]
    },
}
