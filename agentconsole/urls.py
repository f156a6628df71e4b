from django.contrib import admin
from django.urls import include, path
from drf_spectacular.views import SpectacularSwaggerSplitView

from agentconsole.monitoring import health

admin.autodiscover()  # a worker has put it off until now

handler400 = "core.console.refusals.bad_request"

urlpatterns = [
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("api/v1/", include("agentconsole.api")),
    path("api/docs", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    path("", include("agents.chat.browser.urls")),
    path("", include("providers.tools.credentials.urls")),
    path("results/", include("knowledge.catalog.log.views")),
    path("account/notices/", include("core.notices.urls")),
    path("", include("agentconsole.privacy.views")),
    path("", include("agentconsole.access.views")),
    path("", include("agentconsole.finder.views")),
    path("", include("core.console.progress")),
    path("", include("core.accounts.urls")),
    path("admin/", include("agentconsole.welcome.urls")),
    path("admin/", include("evals.successors.pages")),
    path("admin/", admin.site.urls),
]
