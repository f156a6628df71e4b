"""Signing in, and the page where everyone looks after their own account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView, redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_POST

from core.accounts import services
from core.accounts.forms import PasswordForm, ProfileForm, SignInForm, TokenForm
from core.accounts.models import Token
from core.accounts.signin.admitting import CAME_BY_LINK, admit, knows_password, only_provider_of
from core.accounts.signin.models import IdentityProvider
from core.console.access import person_of
from core.console.forms import show_refusal
from core.console.sections import sections_of
from core.errors import AppError


@login_required(redirect_field_name=None)
def home(request: HttpRequest) -> HttpResponse:
    return redirect("admin:index" if request.user.is_staff else "chat")


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "accounts/sign_in.html"
    redirect_authenticated_user = True

    def get_context_data(self, **shown: Any) -> dict[str, Any]:
        providers = IdentityProvider.objects.filter(enabled=True)
        return super().get_context_data(providers=providers, **shown)

    def form_valid(self, form: Any) -> HttpResponse:
        return admit(self.request, form.get_user(), self.get_redirect_url())


def admin_sign_in(request: HttpRequest) -> HttpResponse:
    """The admin sends here whoever it turns away, members included."""
    if request.user.is_authenticated:
        return redirect("home")
    return redirect_to_login(request.GET.get("next", "/"))


@never_cache
@require_GET
def sign_in_with_link(request: HttpRequest, secret: str) -> HttpResponse:
    if not (user := services.redeem_sign_in_link(secret)):
        return render(request, "accounts/spent_link.html", status=410)
    return admit(request, user, by_link=True)


@never_cache
@login_required
def account(request: HttpRequest, **shown: Any) -> HttpResponse:
    person = person_of(request)
    context = {
        "title": "Your account",
        "profile_form": ProfileForm(person),
        "password_form": _password_form(request),
        "only_provider": only_provider_of(person),
        "token_form": TokenForm(person.caller),
        "tokens": person.tokens.with_agents(),
        "sections": sections_of(request, person),
    }
    return render(request, "accounts/account.html", context | shown)


# After signing in again, a person is sent to the page rather than to a form's POST address.
_form_handler = login_required(redirect_field_name=None)


@_form_handler
@require_POST
def save_profile(request: HttpRequest) -> HttpResponse:
    form = ProfileForm(person_of(request), request.POST)
    if not form.is_valid():
        return account(request, profile_form=form)
    services.change_own_profile(person_of(request), **form.cleaned_data)
    messages.success(request, "Your profile is saved.")
    return redirect("account")


@sensitive_post_parameters()
@_form_handler
@require_POST
def set_password(request: HttpRequest) -> HttpResponse:
    person, form = person_of(request), _password_form(request, request.POST)
    if only_provider_of(person):
        return redirect("account")
    if form.is_valid():
        try:
            services.change_own_password(person, form.cleaned_data["password"])
        except AppError as error:
            show_refusal(form, error)
    if form.errors:
        return account(request, password_form=form)
    update_session_auth_hash(request, person)
    request.session.pop(CAME_BY_LINK, None)
    messages.success(request, "Your password is set. Your other browsers are signed out.")
    return redirect("account")


@_form_handler
@require_POST
def make_token(request: HttpRequest) -> HttpResponse:
    caller = person_of(request).caller
    form = TokenForm(caller, request.POST)
    if form.is_valid():
        try:
            secret = services.issue_token(caller, form.instance, form.cleaned_data["agents"])
        except AppError as error:
            show_refusal(form, error)
        else:
            return account(request, secret=secret)
    return account(request, token_form=form)


@_form_handler
@require_POST
def replace_token(request: HttpRequest, token_id: int) -> HttpResponse:
    caller = person_of(request).caller
    token = get_object_or_404(Token, id=token_id, user_id=caller.user_id)
    try:
        _, secret = services.replace_token(caller, token)
    except AppError as error:
        messages.error(request, error.message)
        return redirect("account")
    return account(request, secret=secret)


@_form_handler
@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    caller = person_of(request).caller
    token = get_object_or_404(Token, id=token_id, user_id=caller.user_id)
    services.delete_token(caller, token)
    messages.success(request, f"The token “{token}” is deleted. Whatever uses it is refused.")
    return redirect("account")


def _password_form(request: HttpRequest, data: Any = None) -> PasswordForm:
    return PasswordForm(request, person_of(request), data, ask_current=knows_password(request))
