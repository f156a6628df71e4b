"""The console's navigation: an entry in the sidebar for each subject, and its pages as tabs."""

from dataclasses import dataclass

from core.accounts.caller import Caller


@dataclass(frozen=True)
class Page:
    title: str
    link: str
    admins_only: bool = False
    # The dotted path of a function of the request, which counts what waits there.
    counter: str = ""

    def holds(self, path: str) -> bool:
        return path == self.link or (self.link != HOME.link and path.startswith(self.link))


class Entry:
    """Leads to the first of its pages."""

    def __init__(self, title: str, icon: str, *pages: Page) -> None:
        self.title, self.icon, self.pages = title, icon, pages


def _alone(page: Page, icon: str) -> Entry:
    return Entry(page.title, icon, page)


HOME = Page("Home", "/admin/")
APPROVALS = Page("Approvals", "/chat/approvals", counter="agents.chat.browser.inbox.count_waiting")
NOTICES = Page("Notices", "/account/notices/", counter="core.notices.views.count_unread")
FEEDBACK = Page(
    "Feedback", "/admin/runs/feedback/", counter="evals.feedback.admin.count_complaints"
)

SIDEBAR = {
    "Yours": [
        _alone(HOME, "home"),
        _alone(Page("Chat", "/chat/"), "chat_bubble"),
        _alone(Page("Dashboards", "/dashboards/"), "bar_chart"),
        _alone(Page("Memories", "/chat/memories"), "psychology"),
        _alone(APPROVALS, "inbox"),
        _alone(NOTICES, "notifications"),
    ],
    "Build": [
        Entry(
            "Agents",
            "smart_toy",
            Page("Agents", "/admin/agents/agent/"),
            Page("Prompts", "/admin/agents/prompt/"),
            Page("Skills", "/admin/agents/skill/"),
            Page("State", "/admin/state/namespace/"),
        ),
        Entry(
            "Models",
            "neurology",
            Page("Models", "/admin/providers/languagemodel/"),
            Page("Providers", "/admin/providers/provider/"),
            Page("Model configs", "/admin/providers/modelconfig/"),
        ),
        Entry(
            "Knowledge",
            "library_books",
            Page("Documents", "/admin/knowledge/document/"),
            Page("Extractions", "/admin/extractors/extraction/"),
            Page("Embedding model", "/admin/search/space/", admins_only=True),
        ),
        Entry(
            "Catalog",
            "table",
            Page("Sources", "/admin/catalog/source/"),
            Page("Queries", "/admin/catalog/loggedquery/"),
            Page("Writes", "/admin/catalog/recordwrite/"),
        ),
        Entry(
            "Tools",
            "handyman",
            Page("Servers", "/admin/tools/server/"),
            Page("Database functions", "/admin/agents/allowedfunction/"),
        ),
        Entry(
            "Workflows",
            "flowsheet",
            Page("Workflows", "/admin/workflows/workflow/"),
            Page("Workflow runs", "/admin/workflows/workflowrun/"),
            Page("Webhooks", "/admin/workflows/webhook/"),
            Page("Secrets", "/admin/workflows/namedsecret/", admins_only=True),
        ),
    ],
    "Prove": [
        Entry(
            "Evals",
            "checklist",
            Page("Suites", "/admin/evals/suite/"),
            Page("Eval runs", "/admin/evals/evalrun/"),
            Page("Gates", "/admin/evals/gate/"),
            Page("Replays", "/admin/evals/replay/"),
        ),
        _alone(FEEDBACK, "thumbs_up_down"),
    ],
    "Operate": [
        Entry(
            "Runs",
            "timeline",
            Page("Runs", "/admin/runs/run/"),
            Page("Conversations", "/admin/runs/conversation/"),
            Page("Trace backends", "/admin/tracing/backend/", admins_only=True),
        ),
        Entry(
            "Schedules",
            "schedule",
            Page("Schedules", "/admin/schedules/schedule/"),
            Page("Jobs", "/admin/jobs/job/"),
        ),
        Entry(
            "Spending",
            "savings",
            Page("Budgets", "/admin/spending/budget/"),
            Page("Rate limits", "/admin/spending/ratelimit/"),
            Page("Ledger", "/admin/spending/charge/"),
        ),
        Entry(
            "Access",
            "key",
            Page("People", "/admin/accounts/user/", admins_only=True),
            Page("Organizations", "/admin/accounts/organization/", admins_only=True),
            Page("Tokens", "/admin/accounts/token/"),
            Page("Who can reach", "/admin/access/", admins_only=True),
            Page("Identity providers", "/admin/signin/identityprovider/", admins_only=True),
            Page("Group mappings", "/admin/signin/groupmapping/", admins_only=True),
            Page("Audit log", "/admin/accounts/auditentry/", admins_only=True),
            Page("Privacy", "/privacy/"),
        ),
    ],
}
ENTRIES = [entry for group in SIDEBAR.values() for entry in group]
PAGES = {page.link: page for entry in ENTRIES for page in entry.pages}


def page_at(path: str) -> Page | None:
    """The nearest that holds it: approvals and memories lie under the chat's address."""
    holding = [page for page in PAGES.values() if page.holds(path)]
    return max(holding, key=lambda page: len(page.link), default=None)


def offered_to(caller: Caller, entries: list[Entry] = ENTRIES) -> list[Entry]:
    """With only the pages that open for them."""
    return [
        Entry(entry.title, entry.icon, *pages)
        for entry in entries
        if (pages := [page for page in entry.pages if caller.is_admin or not page.admins_only])
    ]
