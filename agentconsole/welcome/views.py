from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from agentconsole.overview.attention import concerns_of
from agentconsole.sample.loading import DESK, load_sample
from agentconsole.welcome import services, vendors
from agentconsole.welcome.forms import ConnectionForm, EndpointForm
from agents.models import Agent
from agents.runs.models import Run
from core.accounts.caller import Caller
from core.console import caller_of
from core.errors import AppError, Forbidden
from providers.models import LanguageModel, ModelKind
from providers.tools.models import Server

ROWS = 8


def home(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    if _is_first_visit(caller):
        return redirect("welcome")
    agents = Agent.objects.editable_by(caller).select_related("config__model__provider")
    runs = Run.objects.visible_to(caller).select_related("user").defer("text", "context_json")
    context = {
        "title": "Home",
        "concerns": concerns_of(caller),
        "agents": agents.filter(archived_at=None).order_by("-is_default", "-id")[:ROWS],
        "runs": runs.live()[:ROWS],
        "has_models": _has_models(caller),
        "has_sample": Agent.objects.visible_to(caller).filter(name=DESK).exists(),
        "has_servers": Server.objects.visible_to(caller).exists(),
    }
    return admin.site.index(request, context)


def first_visit(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    if not _is_first_visit(caller):
        return redirect("admin:index")
    context = admin.site.each_context(request) | {
        "title": "Welcome",
        "groups": {"With a key": vendors.HOSTED, "On your own server": vendors.SELF_HOSTED},
        "has_models": _has_models(caller),
        "agent_name": services.FIRST_AGENT.name,
    }
    return TemplateResponse(request, "welcome/first_visit.html", context)


def _step(
    take: Callable[[HttpRequest], dict[str, Any]],
) -> Callable[[HttpRequest], HttpResponse]:
    """The page stays as it is between steps, so a key is never sent back to the browser."""

    @require_POST
    @sensitive_post_parameters("api_key")
    @wraps(take)
    def view(request: HttpRequest) -> HttpResponse:
        try:
            return JsonResponse(take(request))
        except AppError as error:
            problem = {"code": error.code, "message": error.reason, "field": error.field}
            return JsonResponse({"error": problem}, status=error.status)

    return view


@_step
def list_models(request: HttpRequest) -> dict[str, Any]:
    connection = ConnectionForm(request.POST).connection()
    return {"models": services.chat_models_at(caller_of(request), connection)}


@_step
def create_agent(request: HttpRequest) -> dict[str, Any]:
    agent = services.create_first_agent(caller_of(request), EndpointForm(request.POST).endpoint())
    return {"page": reverse("admin:agents_agent_change", args=[agent.id])}


@require_POST
def sample(request: HttpRequest) -> HttpResponse:
    try:
        added = load_sample(caller_of(request))
    except Forbidden as error:
        raise PermissionDenied(error.reason) from error
    except AppError as error:
        messages.error(request, error.reason)
        return redirect("admin:index")
    if added:
        messages.success(request, "Loaded the sample. Ask it what a ballast valve costs.")
    return redirect("admin:agents_agent_change", Agent.objects.get(name=DESK).id)


def _is_first_visit(caller: Caller) -> bool:
    return caller.is_admin and not Agent.objects.exists()


def _has_models(caller: Caller) -> bool:
    return LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT).exists()
