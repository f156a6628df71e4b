from django.urls import path

from core.accounts.signin.views import links, two_step

urlpatterns = [
    path("sign-in/forgotten/", links.forgotten, name="password-forgotten"),
    path("sign-in/password/<str:secret>", links.choose_password, name="password-link"),
    path("sign-in/code/", two_step.ask_for_code, name="sign-in-code"),
    path("account/two-step/", two_step.begin, name="two-step-begin"),
    path("account/two-step/scan/", two_step.scan, name="two-step-scan"),
    path("account/two-step/change/", two_step.change, name="two-step-change"),
]
