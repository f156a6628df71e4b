"""A person's notices and channels. They are outside the admin, so that members have them too."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from core.accounts.caller import Caller
from core.console.access import caller_of, person_of
from core.console.forms import show_refusal
from core.console.sections import sections_of
from core.errors import AppError
from core.notices import mail, services
from core.notices.forms import ChannelsForm
from core.notices.models import Channel, Channels, Notice
from core.webhooks import new_secret
from core.writes import configuring

PAGE_SIZE = 50


def count_unread(request: HttpRequest) -> int:
    return Notice.objects.visible_to(caller_of(request)).unread().count()


@never_cache
@login_required
@require_GET
def notices(request: HttpRequest) -> HttpResponse:
    own = Notice.objects.visible_to(caller_of(request))
    page = Paginator(own, PAGE_SIZE).get_page(request.GET.get("page"))
    return _page(request, "notices/list.html", page=page, unread=count_unread(request))


@never_cache
@login_required
@require_GET
def notice(request: HttpRequest, notice_id: int) -> HttpResponse:
    caller = caller_of(request)
    opened = get_object_or_404(Notice.objects.visible_to(caller), id=notice_id)
    services.mark_read(caller, opened)
    return _page(
        request, "notices/notice.html", notice=opened, sections=sections_of(request, opened)
    )


@login_required(redirect_field_name=None)
@require_POST
def read_all(request: HttpRequest) -> HttpResponse:
    services.mark_read(caller_of(request))
    return redirect("notices")


@sensitive_post_parameters()
@never_cache
@login_required
@require_http_methods(["GET", "POST"])
def channels(request: HttpRequest) -> HttpResponse:
    """A Test button saves too, so that it tests what the page shows."""
    caller, made = caller_of(request), ""
    saved = Channels.of(caller.user_id)
    initial = {"email": saved.email, "url": saved.webhook_url}
    form = ChannelsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        try:
            made = _save(caller, **form.cleaned_data)
        except AppError as error:
            show_refusal(form, error)
        else:
            _tell_outcome(request)
            if not made:
                return redirect("notice-channels")
    obstacle = mail.obstacle_for(person_of(request))
    return _page(request, "notices/channels.html", form=form, secret=made, obstacle=obstacle)


def _save(caller: Caller, email: bool, url: str, secret: str) -> str:
    """Returns the secret, if one had to be made."""
    is_needed = url and not secret and not services.has_secret_for(caller, url)
    made = new_secret() if is_needed else ""
    with configuring(caller):
        services.choose_email(caller, email)
        services.choose_webhook(caller, url, secret or made)
    return made


def _tell_outcome(request: HttpRequest) -> None:
    messages.success(request, "Your channels are saved.")
    if (channel := request.POST.get("test", "")) in Channel.values:
        tested = services.try_channel(caller_of(request), channel)
        (messages.success if tested.ok else messages.error)(request, tested.message)


def _page(request: HttpRequest, template: str, **context: Any) -> HttpResponse:
    return render(request, template, {"title": "Notices"} | context)
