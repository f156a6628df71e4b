"""Every route under /api/v1."""

from django.urls import path, re_path
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.routers import SimpleRouter

from agentconsole.access.api import Access
from agentconsole.agent_files.api import WorkflowPushes
from agentconsole.finder.api import Find
from agentconsole.monitoring.api import Metrics
from agentconsole.overview import api as overview
from agentconsole.privacy import api as privacy
from agents.api import links
from agents.api.agents import Agents
from agents.api.carrying import CarriedContext
from agents.api.documents import AgentPushes
from agents.api.functions import AllowedFunctions
from agents.api.prompts import Prompts
from agents.api.skills import SkillFiles, Skills
from agents.api.uses import used_by_routes
from agents.chat.rest import Runs
from agents.extractors.api import Extractions
from agents.runs.approvals.api import Approvals
from agents.runs.attachments.api import Attachments
from agents.runs.conversations.api import Conversations
from agents.runs.feedback import api as feedback
from agents.runs.memories import api as memories
from agents.runs.state import api as state_block
from agents.spending import api as spending
from agents.workflows.api import runs as workflow_runs
from agents.workflows.api import workflows
from agents.workflows.secrets.api import Secrets
from agents.workflows.webhooks.api import Webhooks
from core.accounts.api import AuditLog, Organizations, Tokens, Users
from core.accounts.signin import api as ways_in
from core.accounts.signin.oidc.api import GroupMappings, IdentityProviders
from core.api.errors import no_such_route
from core.jobs.api import Jobs
from core.jobs.schedules.api import Schedules
from core.notices import api as notices
from core.retention.api import RetentionPeriods
from core.tracing.api import TraceBackends
from evals.datasets.api import SuiteDataset
from evals.documents.api import SuiteDocuments, SuitePushes
from evals.feedback import api as run_cases
from evals.gates import api as gates
from evals.replays import api as replays
from evals.results import api as results
from evals.running.api import EvalRuns, SuiteRuns
from evals.successors import api as successors
from evals.suites import api as suites
from knowledge.api.documents import Documents
from knowledge.api.folders import Folders
from knowledge.catalog.derived.api import Charts, DerivedDatasets
from knowledge.catalog.log import api as query_log
from knowledge.catalog.operations import api as operations
from knowledge.catalog.publishing.api import Dashboards, Publications
from knowledge.catalog.records.api import RecordWrites
from knowledge.catalog.retrieval import api as embeddings
from knowledge.catalog.sources.api import datasets
from knowledge.catalog.sources.api.sources import Sources
from knowledge.search.api import EmbeddingModel, Search
from knowledge.state.api import Namespaces, StateBudget, StateStatus
from providers.api import ModelConfigs, Models, Providers
from providers.tools.api import Servers
from providers.tools.credentials.api import Connections

router = SimpleRouter(trailing_slash=False)
router.register("organizations", Organizations)
router.register("users", Users)
router.register("tokens", Tokens)
router.register("identity-providers", IdentityProviders)
router.register("group-mappings", GroupMappings)
router.register("audit-log", AuditLog)
router.register("providers", Providers)
router.register("models", Models)
router.register("model-configs", ModelConfigs)
router.register("servers", Servers)
router.register("connections", Connections)
router.register("pg-functions", AllowedFunctions)
router.register("documents", Documents)
router.register("namespaces", Namespaces)
router.register("sources", Sources)
router.register("record-writes", RecordWrites)
router.register("queries", query_log.Queries)
router.register("derived-datasets", DerivedDatasets)
router.register("charts", Charts)
router.register("publications", Publications)
router.register("dashboards", Dashboards, basename="dashboard")
router.register("prompts", Prompts)
router.register("skills", Skills)
router.register("agents", Agents)
router.register("conversations", Conversations)
router.register("approvals", Approvals)
router.register("runs", Runs)
router.register("extractions", Extractions)
router.register("workflows", workflows.Workflows)
router.register("secrets", Secrets)
router.register("webhooks", Webhooks)
router.register("suites", suites.Suites)
router.register("eval-runs", EvalRuns)
router.register("feedback", feedback.FeedbackQueue)
router.register("replays", replays.Replays)
router.register("budgets", spending.Budgets)
router.register("rate-limits", spending.RateLimits)
router.register("charges", spending.Charges)
router.register("jobs", Jobs)
router.register("schedules", Schedules)
router.register("notices", notices.Notices)
router.register("trace-backends", TraceBackends)

nested = SimpleRouter(trailing_slash=False)
nested.register("conversations/(?P<conversation_id>[^/]+)/attachments", Attachments)

urlpatterns = [
    *router.urls,
    *nested.urls,
    *ways_in.urlpatterns,
    *datasets.urlpatterns,
    *embeddings.urlpatterns,
    *used_by_routes(),
    *links.urlpatterns,
    *notices.urlpatterns,
    *results.urlpatterns,
    *suites.urlpatterns,
    *replays.urlpatterns,
    *gates.urlpatterns,
    *successors.urlpatterns,
    *feedback.urlpatterns,
    *memories.urlpatterns,
    *state_block.urlpatterns,
    *run_cases.urlpatterns,
    *workflows.urlpatterns,
    *workflow_runs.urlpatterns,
    *operations.urlpatterns,
    *query_log.urlpatterns,
    *privacy.urlpatterns,
    *overview.urlpatterns,
    path("metrics", Metrics.as_view()),
    path("retention", RetentionPeriods.as_view()),
    path("suites/<str:name>/runs", SuiteRuns.as_view({"get": "list", "post": "create"})),
    path("suites/<str:name>/document", SuiteDocuments.as_view({"get": "document"})),
    path("suites/<str:name>/refresh", SuiteDataset.as_view({"post": "refresh"})),
    path("suite-pushes", SuitePushes.as_view()),
    path("workflow-pushes", WorkflowPushes.as_view()),
    path("agent-pushes", AgentPushes.as_view()),
    path("skill-files", SkillFiles.as_view()),
    path("context", CarriedContext.as_view()),
    path("state", StateStatus.as_view()),
    path("state-budget", StateBudget.as_view()),
    path("access", Access.as_view()),
    path("find", Find.as_view()),
    path("folders", Folders.as_view()),
    path("search", Search.as_view()),
    path("embedding-model", EmbeddingModel.as_view()),
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="api-schema"),
    re_path("", no_such_route),
]
