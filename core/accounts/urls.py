from django.urls import path

from core.accounts import views

urlpatterns = [
    path("", views.home, name="home"),
    path("sign-in/<str:secret>", views.sign_in_with_link, name="sign-in-link"),
]
