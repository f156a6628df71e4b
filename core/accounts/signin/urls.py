from django.urls import path

from core.accounts.signin.views import links, two_step
from core.accounts.signin.views.oidc import ThroughProvider

urlpatterns = [
    path("sign-in/forgotten/", links.forgotten, name="password-forgotten"),
    path("sign-in/password/<str:secret>", links.choose_password, name="password-link"),
    path("sign-in/code/", two_step.ask_for_code, name="sign-in-code"),
    path("sign-in/oidc/<str:name>/", ThroughProvider.as_view(), name="oidc-start"),
    path(
        "sign-in/oidc/<str:name>/callback",
        ThroughProvider.as_view(is_callback=True),
        name="oidc-callback",
    ),
    path("account/two-step/", two_step.begin, name="two-step-begin"),
    path("account/two-step/scan/", two_step.scan, name="two-step-scan"),
    path("account/two-step/change/", two_step.change, name="two-step-change"),
]
