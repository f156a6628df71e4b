"""Passwords, sign-in pages and wrong guesses."""

from datetime import timedelta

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
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 5, timedelta(minutes=15)
AXES_LOCKOUT_TEMPLATE = "signin/locked.html"
AXES_SENSITIVE_PARAMETERS = ["username", "current", "again", "code", "csrfmiddlewaretoken"]
AXES_RESET_ON_SUCCESS = AXES_ENABLE_RETRY_AFTER_HEADER = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
