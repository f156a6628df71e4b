"""Signing in and out."""

from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from core.accounts.services import redeem_sign_in_link


@login_required
def home(request: HttpRequest) -> HttpResponse:
    return redirect("admin:index" if request.user.is_staff else "chat")


@require_GET
def sign_in_with_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := redeem_sign_in_link(secret):
        login(request, user)
    return redirect("home")
