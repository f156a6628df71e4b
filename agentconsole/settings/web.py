"""The apps, and how pages are served."""

from agentconsole import variables
from agentconsole.console import theme
from agentconsole.settings.environment import PACKAGE_DIR, is_on

DEBUG = is_on(variables.DEBUG)
ROOT_URLCONF = "agentconsole.urls"
TIME_ZONE = "UTC"
USE_I18N = False
SERVES_PAGES = True  # a process that shows none turns it off before Django loads

INSTALLED_APPS = [
    "agentconsole",
    "agentconsole.overview",
    "evals",
    "agents.chat",
    "agents.extractors",
    "agents.workflows",
    "agents.runs",
    "agents.spending",
    "agents",
    "knowledge.catalog",
    "knowledge.state",
    "knowledge.search",
    "knowledge",
    "providers.tools.credentials",
    "providers.tools",
    "providers",
    "core.tracing",
    "core.jobs.schedules",
    "core.artifacts",
    "core.notices",
    "core.jobs",
    "core.retention",
    "core.vault",
    "core.accounts.signin",
    "core.accounts",
    "core",
    "unfold",
    "agentconsole.console.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth.account",
    "allauth.socialaccount",
    "axes",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "pgcrypto",
    "pgtrigger",
    "rest_framework",
]

MIDDLEWARE = [
    "core.content_policy.add_policy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "core.middleware.drop_nul_from_query",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "core.console.middleware.in_own_time_zone",
    "core.console.progress.watch_progress",
    "core.console.refusals.ExplainStorageOutage",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package in a wheel, beside it in a checkout.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

UNFOLD = theme.UNFOLD | {"GLOBAL_CALLBACK": "core.content_policy.allow_theme"}

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
