from typing import Any
from uuid import UUID

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from agents.models import Agent
from agents.models.served import served
from agents.picking import matches_among
from agents.runs.models import TITLE_LENGTH
from core.accounts.models import User
from core.text import storable

LISTED_AGENTS = 50


@require_safe
@never_cache
@login_required
def chat(request: HttpRequest, conversation: UUID | None = None) -> HttpResponse:
    """The page is the same for every conversation, which its socket then opens."""
    assert isinstance(request.user, User)
    pickable = _pickable_by(request.user).only("name")
    agents = list(pickable.order_by("-is_default", "name")[:LISTED_AGENTS])
    name = storable(request.GET.get("agent", ""))
    asked_for = list(pickable.filter(name=name))
    agents += [agent for agent in asked_for if agent not in agents]
    context = {
        "agents": agents,
        "chosen": next(iter(asked_for or agents), None),
        "is_stand_in": bool(name and not asked_for),
        "conversation": conversation,
        "may_remember": pickable.exclude(memory_top_k=None).exists(),
        "title_length": TITLE_LENGTH,
    }
    return render(request, "chat/page.html", context)


@require_safe
@never_cache
@login_required
def find_agents(request: HttpRequest) -> HttpResponse:
    assert isinstance(request.user, User)
    agents, search = _pickable_by(request.user), request.GET.get("search", "")
    return JsonResponse(matches_among(agents, search, "served_summary"))


def _pickable_by(person: User) -> Any:
    return Agent.objects.pickable_by(person.caller).annotate(served_summary=served("summary"))
