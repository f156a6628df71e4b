"""Every setting comes from the environment, and docs/settings.md lists them."""

import codecs
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from agentconsole import console
from agentconsole.grace import grace_seconds
from agentconsole.home import Home, cache_folder
from core.cross_origin import parse_origins
from core.monitoring.formats import FORMATTERS
from core.notices.smtp import parse_mail_server
from core.vault.keys import derive_key, parse_master_key, pgcrypto_key
from knowledge.readers.source import DEFAULT_ENCODINGS
from providers.tools.commands import parse_commands

django_stubs_ext.monkeypatch()

env = environ.FileAwareEnv()
home = Home.from_environment()
PACKAGE_DIR = Path(__file__).resolve().parent

# Keys. Commands that open no secret run without one; servers and workers refuse to start.

_key_file = home.master_key_file
try:
    _key_text = env.str("AGENTCONSOLE_MASTER_KEY", None)
    if _key_text is None and _key_file.exists():
        _key_text = _key_file.read_text(errors="replace")
except (OSError, UnicodeError) as error:
    raise ImproperlyConfigured(
        f"The master key cannot be read: {error}. "
        "Check AGENTCONSOLE_MASTER_KEY_FILE, or the key file in AGENTCONSOLE_HOME."
    ) from error
MASTER_KEY = None if _key_text is None else parse_master_key(_key_text)
SECRET_KEY = derive_key(MASTER_KEY, "django").hex() if MASTER_KEY else ""
PGCRYPTO_KEY = pgcrypto_key(MASTER_KEY) if MASTER_KEY else ""

# Addresses

PUBLIC_URL = env.str("AGENTCONSOLE_URL", "").rstrip("/")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if PUBLIC_URL else []
CORS_ORIGINS = parse_origins(env.list("AGENTCONSOLE_CORS_ORIGINS", default=[]))
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Browsers share cookies between ports, and two homes may run side by side.
SESSION_COOKIE_NAME = f"agentconsole_{derive_key(MASTER_KEY or b'', 'cookie name').hex()[:8]}"

MAX_BODY_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 4 << 20
# A multipart POST to one of these may hold a whole file besides.
UPLOAD_ROUTES = [
    r"/api/v1/documents",
    r"/api/v1/conversations/[^/]+/attachments",
    r"/api/v1/suites/[^/]+/cases(/preview)?",
    r"/api/v1/sources/[^/]+/(drafts|datasets/[^/]+/rows(/preview)?)",
    r"/admin/catalog/source/\d+/(upload|preview)/",
    r"/admin/evals/suite/\d+/(import|preview)-cases/",
]

# Files. No URL leads to them: a view checks who is asking.

MEDIA_ROOT = home.files_folder
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

# Services

DATABASE_POOL_SIZE = env.int("AGENTCONSOLE_DATABASE_POOL_SIZE", 10)
DATABASES = {"default": env.db_url_config(env.str("DATABASE_URL", "") or home.database_url)}
DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DATABASES["default"].setdefault("OPTIONS", {})["pool"] = {
    "min_size": 1,
    "max_size": DATABASE_POOL_SIZE,
    "timeout": 15,
}
if not env.str("DATABASE_URL", ""):  # a pooler, which may stand before any other, can lose plans
    DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 2
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = env.str("REDIS_URL", "") or home.redis_url
CHANNEL_LAYERS = {
    "default": {
        "BACKEND": "channels_redis.core.RedisChannelLayer",
        # Longer than the layer's blocking reads, which redis-py's default would cut off.
        "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_timeout": 30}]},
    }
}

CELERY_BROKER_URL = REDIS_URL.replace("unix://", "redis+socket://", 1)
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_BEAT_SCHEDULER = "core.jobs.beat:Chores"
CELERY_BEAT_SCHEDULE = {
    task: {"task": task, "schedule": seconds}
    for task, seconds in {
        "agentconsole.overview.tasks.tally_past_days": 900,
        "agents.extractors.tasks.finish_waiting_extractions": 5,
        "agents.runs.tasks.expire_approvals": 10,
        "agents.runs.tasks.forget_old_words": 3600,
        "agents.runs.tasks.interrupt_abandoned_runs": 10,
        "agents.runs.tasks.report_ended_runs": 2,
        "agents.spending.tasks.advance_tallies": 30,
        "agents.spending.tasks.settle_abandoned_calls": 10,
        "agents.workflows.tasks.sweep_attempts": 2,
        "agents.workflows.tasks.prune_old_runs": 3600,
        "knowledge.tasks.sweep_retired_versions": 300,
        "knowledge.catalog.log.tasks.forget_old_results": 3600,
        "knowledge.search.tasks.tend_index": 120,
        "knowledge.catalog.retrieval.tasks.resume_embedding": 120,
        "knowledge.state.tasks.end_overdue_sessions": 2,
        "knowledge.state.tasks.forget_ended_calls": 600,
        "core.accounts.tasks.forget_expired_sign_ins": 3600,
        "core.jobs.tasks.sweep": 2,
        "core.jobs.tasks.prune": 3600,
        "core.jobs.schedules.tasks.tick": 2,
        "core.jobs.schedules.tasks.forget_old_firings": 3600,
        "core.notices.tasks.forget_old_notices": 3600,
    }.items()
}

try:
    STOP_SECONDS = grace_seconds()
except ValueError as error:
    raise ImproperlyConfigured(str(error)) from None

APPROVAL_SECONDS = env.int("AGENTCONSOLE_APPROVAL_SECONDS", 3 * 24 * 3600)
WORKFLOW_RUN_DAYS = env.int("AGENTCONSOLE_WORKFLOW_RUN_DAYS", 90)
STATE_MAX_BYTES = env.int("AGENTCONSOLE_STATE_MAX_MB", 100) << 20

MODEL_CACHE = Path(env.str("AGENTCONSOLE_MODEL_CACHE", "") or cache_folder() / "models")

# Files

try:
    _encodings = env.list("AGENTCONSOLE_TEXT_ENCODINGS", default=[]) or DEFAULT_ENCODINGS
    TEXT_ENCODINGS = [codecs.lookup(name.strip()).name for name in _encodings]
except LookupError as error:
    raise ImproperlyConfigured(f"AGENTCONSOLE_TEXT_ENCODINGS names an {error}.") from error

# Mail

DEFAULT_FROM_EMAIL = env.str("AGENTCONSOLE_MAIL_FROM", "").strip()
try:
    _mail = parse_mail_server(env.str("AGENTCONSOLE_SMTP_URL", ""), DEFAULT_FROM_EMAIL)
except ValueError as error:
    raise ImproperlyConfigured(str(error)) from None
EMAIL_HOST, EMAIL_PORT, EMAIL_TIMEOUT = _mail.host, _mail.port, 15
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail.user, _mail.password
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtp+ssl"

# Tools

try:
    STDIO_COMMANDS = parse_commands(env.str("AGENTCONSOLE_STDIO_COMMANDS", ""))
except ValueError as error:
    raise ImproperlyConfigured(f"AGENTCONSOLE_STDIO_COMMANDS is malformed: {error}.") from error

# Django

REFLECT_AFTER_SECONDS = env.int("AGENTCONSOLE_REFLECT_AFTER_SECONDS", 600)

DEBUG = env.bool("AGENTCONSOLE_DEBUG", False)
ROOT_URLCONF = "agentconsole.urls"
TIME_ZONE = "UTC"
USE_I18N = False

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
    "django.contrib.admin",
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
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "core.middleware.drop_nul_from_query",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "core.console.middleware.in_own_time_zone",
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
            "libraries": {"trail": "core.console.trail"},
        },
    }
]

UNFOLD = console.UNFOLD

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
SOCIALACCOUNT_ADAPTER = "core.accounts.signin.oidc.protocol.Adapter"

# Wrong guesses are counted by name alone: an office shares one address, and a guesser has many.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]  # which asks for the address
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_LOCKOUT_TEMPLATE = "signin/locked.html"
AXES_SENSITIVE_PARAMETERS = ["username", "current", "again", "code", "csrfmiddlewaretoken"]
AXES_RESET_ON_SUCCESS = AXES_ENABLE_RETRY_AFTER_HEADER = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False

# The log

LOG_FORMAT = env.str("AGENTCONSOLE_LOG_FORMAT", "").strip().lower() or "text"
if LOG_FORMAT not in FORMATTERS:
    raise ImproperlyConfigured("AGENTCONSOLE_LOG_FORMAT must be text or json.")
_level = env.str("AGENTCONSOLE_LOG_LEVEL", "").strip().upper()
_level = _level or ("INFO" if LOG_FORMAT == "json" else "WARNING")
if _level not in ("INFO", "WARNING"):
    raise ImproperlyConfigured("AGENTCONSOLE_LOG_LEVEL must be info or warning.")

SECRETS_IN_SETTINGS = [
    (MASTER_KEY or b"").hex(),
    SECRET_KEY,
    PGCRYPTO_KEY,
    str(DATABASES["default"].get("PASSWORD") or ""),
    urlsplit(REDIS_URL).password or "",
    EMAIL_HOST_PASSWORD,
]
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": {"()": FORMATTERS[LOG_FORMAT]}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # Libraries stay at warnings: below that they log addresses and what was said.
    "loggers": {
        "django": {"level": "ERROR"},
        "agentconsole.monitoring": {"level": _level},
        "agents.runs.measuring": {"level": _level},
    },
}

# REST API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["core.api.access.CallerAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["core.api.access.HasCaller"],
    "DEFAULT_PARSER_CLASSES": ["core.api.parsers.JsonParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": [
        "core.api.filters.FilterBackend",
        "rest_framework.filters.SearchFilter",
    ],
    "DEFAULT_PAGINATION_CLASS": "core.api.pagination.Pages",
    "DEFAULT_SCHEMA_CLASS": "core.api.schema.SchemaWithErrors",
    "EXCEPTION_HANDLER": "core.api.errors.respond_with_error",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "agentconsole",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_AUTHENTICATION": [],  # the reference holds no data, and is read before one has a token
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "agents.chat.openai.schema.describe_door",
        "agents.chat.ag_ui.schema.describe_door",
    ],
    "ENUM_NAME_OVERRIDES": {
        "RunStatusEnum": "agents.runs.models.RunStatus",
        "ReplayOutcomeEnum": "evals.models.ReplayOutcome",
        "WorkflowStatusEnum": "agents.workflows.models.run.Status",
        "PublicationStatusEnum": "knowledge.catalog.models.PublicationStatus",
        "PersonRoleEnum": "core.accounts.models.Role",
        "EvalStatusEnum": "evals.models.EvalStatus",
        "VisibilityEnum": ["private", "org", "public"],
        "OutcomeEnum": ["created", "changed", "unchanged"],
    },
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None, "docExpansion": "none"},
}
