"""What the URL configuration cannot say: who looks, what they ask for, and what is left out."""

PEOPLE = ("admin", "author", "member")
# One who may see next to nothing makes the database look furthest. They visit those in QUERIES.
NEWCOMER = "newcomer"

# Patterns of addresses. Any other route that shows nobody a page is a miss.
NOT_TIMED = {
    "a download, which is as long as what it holds": r"""
        .*/(export|export-cases|usage.csv|download|file|text|skill-files|artifacts/<checksum>)/?""",
    "it asks another machine": r"""
        .*/(offered-models|import-models|tables|tools|tool|tools/<int:id>|review)/?""",
    "a step in signing in": r"/(sign-in|oauth|account/two-step)/.+",
    "it only leads elsewhere, or is closed": r"""
        / | /admin/(login|logout|password_change|password_change/done|autocomplete|r/.*|<.*>)/?
        | /admin/(runs/feedback|extractors/extraction)/<path:object_id>/change/
        | /admin/(?!agents/agent/)\w+/\w+/<path:object_id>/history/""",
    "not a page or a list": r"""
        /healthz | /readyz | /admin/jsi18n/ | /progress/.+ | /api/v1/(openapi.json)?
        | /api/v1/(context|.*/action|.*/grants/<username>)""",
    "it is shown only until there is an agent": r"/admin/welcome/",
}

# Parts of an address that are not looked up.
PARTS = {"number": 1, "other": 2, "before": 1, "after": 2, "step": "each", "case_id": 1}
# The kind of row that follows a segment, where no admin page or REST collection has that name.
ROWS = {
    "chat": ("runs.Conversation", "pk"),
    "people": ("accounts.User", "pk"),
    "datasets": ("catalog.DerivedDataset", "pk"),
    "dashboards": ("accounts.Organization", "pk"),
    "results": ("catalog.LoggedQuery", "receipt"),
}

BUSY, QUIET, ABSENT = "desk", "agent-00900", "nowhere"
LONG_AGO = "2000-01-01"


def _also(*queries: str) -> list[str]:
    return ["", *(f"?{query}" for query in queries)]


_SOUGHT = [f"?query={typed}" for typed in ("e", ABSENT, "abcdef")]
_REACHED = [f"?agent={BUSY}", "?folder=/large", "?folder=/searchable", "?tool=tools.stock"]
QUERIES = {
    "/admin/": [""],
    "/admin/usage/": _also("by=person", "by=person&days=90"),
    "/admin/access/": ["", *_REACHED],
    "/admin/agents/agent/": _also("p=6", f"q={QUIET}", "tag=even&category__exact=router"),
    "/admin/agents/agent/find/": [f"?search={QUIET}"],
    "/admin/agents/prompt/": _also("p=4", f"q={ABSENT}"),
    "/admin/runs/run/": _also(
        *("p=100", f"q={BUSY}", f"q={QUIET}", f"q={ABSENT}", "q=member", "q=retired"),
        *(f"agent={BUSY}", f"agent={QUIET}", "mode=replay"),
        *("status__exact=failed", "status__exact=waiting"),
    ),
    # People list only their own, and at a tenth of the size the admin's fill some 33 pages.
    "/admin/runs/conversation/": _also("p=30", f"q={ABSENT}"),
    "/admin/runs/conversation/<path:object_id>/change/": _also("page=10"),
    "/admin/runs/feedback/": _also("handled=any&p=10", "handled=any&q=wrong", f"agent={BUSY}"),
    "/admin/spending/charge/": _also(
        *("p=100", f"q={BUSY}", f"q={QUIET}", f"q={ABSENT}"),
        *("outcome__exact=interrupted", "purpose__exact=upkeep", "cost_usd__isempty=1"),
    ),
    "/admin/jobs/job/": _also("p=20", f"q={ABSENT}", "status__exact=failed", "kind=reflect"),
    "/admin/accounts/auditentry/": _also(
        "p=100", f"q={QUIET}", f"q={ABSENT}", "actor=member", f"last_day={LONG_AGO}"
    ),
    "/admin/knowledge/document/": _also("page=50", "folder=/large", f"q={ABSENT}", "status=failed"),
    "/admin/knowledge/document/search/": _also("folder=/searchable&query=water+and+power"),
    "/admin/knowledge/document/<path:object_id>/change/": _also("page=10&cited=10"),
    "/admin/catalog/source/<str:object_id>/dataset/": ["?name=notes"],
    "/admin/catalog/source/<str:object_id>/remove-dataset/": ["?name=notes"],
    "/admin/catalog/source/<str:object_id>/upload/": ["?dataset=notes"],
    "/admin/evals/evalrun/<str:object_id>/compare/": ["?before=2"],
    "/admin/workflows/workflowrun/<str:object_id>/items/": ["?step=each"],
    "/admin/providers/languagemodel/<str:object_id>/replace/": _also("successor=made-up:large"),
    "/api/v1/models/<int:id>/replacement": _also("successor=made-up:large"),
    "/admin/search/": _SOUGHT,
    "/api/v1/find": _SOUGHT,
    "/chat/agents": [f"?search={QUIET}"],
    "/chat/approvals": _also("decided", "decided&page=4"),
    "/api/v1/usage": ["?top=10", "?top=10&by=person&days=90"],
    "/api/v1/access": _REACHED,
    "/api/v1/agents": _also(f"search={QUIET}", "tag=even&category=router"),
    "/api/v1/runs": _also(
        *(f"agent={BUSY}", f"agent={QUIET}", "user=member", "user=newcomer"),
        *("status=failed", "status=waiting", "mode=replay"),
    ),
    "/api/v1/conversations": _also(f"search={ABSENT}"),
    "/api/v1/conversations/search": [f"?words={typed}&limit=200" for typed in ("e", ABSENT)],
    "/api/v1/charges": _also(
        f"agent={QUIET}", "user=newcomer", "outcome=interrupted", f"run={0:032}"
    ),
    "/api/v1/feedback": _also(f"agent={BUSY}", "handled=false"),
    "/api/v1/approvals": _also("status=pending"),
    "/api/v1/documents": _also("scope=/large", f"search={ABSENT}", "status=failed"),
    "/api/v1/jobs": _also(f"search={ABSENT}", "status=failed"),
    "/api/v1/audit-log": _also(f"search={ABSENT}", "actor=member", f"before={LONG_AGO}"),
}
