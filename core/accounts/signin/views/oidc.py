"""Leaving for an identity provider, and coming back."""

from django.contrib.auth.views import RedirectURLMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import never_cache

from core.accounts.signin.models import IdentityProvider
from core.errors import AppError
from core.text import storable


@method_decorator(never_cache, "dispatch")
class ThroughProvider(RedirectURLMixin, View):
    is_callback = False

    def get(self, request: HttpRequest, name: str) -> HttpResponse:
        from core.accounts.signin.oidc import protocol

        provider = get_object_or_404(IdentityProvider, name=storable(name), enabled=True)
        try:
            if self.is_callback:
                return protocol.come_back_from(request, provider)
            return protocol.leave_for(request, provider, self.get_redirect_url())
        except AppError as error:
            return render(request, "signin/refused.html", {"error": error}, status=error.status)
