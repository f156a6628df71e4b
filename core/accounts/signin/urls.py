from django.urls import path

from core.accounts.signin.views import links

urlpatterns = [
    path("sign-in/forgotten/", links.forgotten, name="password-forgotten"),
    path("sign-in/password/<str:secret>", links.choose_password, name="password-link"),
]
