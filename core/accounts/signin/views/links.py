"""Asking for a new password, and choosing one."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from core.accounts.forms import PasswordForm
from core.accounts.signin import links
from core.accounts.signin.admitting import admit
from core.accounts.signin.jobs import mail_password_reset
from core.console.forms import show_refusal
from core.errors import Invalid, NotFound
from core.jobs import enqueue


class ForgottenForm(forms.Form):
    name = forms.CharField(
        label="Username or e-mail address",
        max_length=254,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "username"}),
    )


def forgotten(request: HttpRequest) -> HttpResponse:
    """The answer is the same whether or not there is such a person, and waits for no mail."""
    form = ForgottenForm(request.POST or None)
    can_mail = not links.mail_obstacle()
    if is_sent := can_mail and form.is_valid():
        for person in links.people_to_remind(form.cleaned_data["name"]):
            name = person.username
            enqueue(mail_password_reset, None, key=name, subject=name, username=name)
    context = {"form": form, "can_mail": can_mail, "is_sent": is_sent}
    return render(request, "signin/forgotten.html", context)


@never_cache
@sensitive_post_parameters()
def choose_password(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link does not use it up, since mail programs open links to check them."""
    try:
        person = links.holder_of(secret)
        form = PasswordForm(request, person, request.POST or None, ask_current=False)
        if form.is_valid():
            return admit(request, links.choose_password(secret, form.cleaned_data["password"]))
    except NotFound:
        return render(request, "signin/spent_link.html", status=410)
    except Invalid as error:
        show_refusal(form, error)
    return render(request, "signin/choose_password.html", {"form": form, "person": person})
