from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.models import Agent
from agents.runs.models import TITLE_LENGTH
from core.accounts.models import User

CONTENT_SECURITY_POLICY = "; ".join(
    [
        "default-src 'none'",
        *(f"{kind}-src 'self'" for kind in ("script", "style", "font", "connect")),
        "img-src 'self' data:",
        "base-uri 'none'",
        "form-action 'self'",
        "frame-ancestors 'none'",
    ]
)


@require_safe
@never_cache
@login_required
def chat(request: HttpRequest, conversation: UUID | None = None) -> HttpResponse:
    """The page is the same for every conversation, which its socket then opens."""
    assert isinstance(request.user, User)
    agents = list(Agent.objects.pickable_by(request.user.caller).order_by("-is_default", "name"))
    asked_for = [agent for agent in agents if agent.name == request.GET.get("agent")]
    context = {
        "agents": agents,
        "chosen": next(iter(asked_for or agents), None),
        "conversation": conversation,
        "title_length": TITLE_LENGTH,
    }
    response = render(request, "chat/page.html", context)
    response["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    return response
