"""Charts in chat, teams' dashboards, and deciding what goes on one. They are for members too."""

from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from core.accounts.models import Organization
from core.console import caller_of
from core.errors import AppError
from knowledge.catalog.charts.drawing import draw
from knowledge.catalog.charts.panels import panel_of
from knowledge.catalog.derived.services import delete_dataset
from knowledge.catalog.derived.viewing import view_for
from knowledge.catalog.models import Chart, DerivedDataset, Publication, PublicationStatus
from knowledge.catalog.publishing import deciding
from knowledge.catalog.publishing.audience import Sight, audience_of
from knowledge.catalog.publishing.dashboards import dashboard_of

DATASETS_ON_A_PAGE = 10
DECISIONS = {"approve": deciding.approve, "deny": deciding.deny, "unpublish": deciding.unpublish}


@require_safe
@never_cache
@login_required
def dashboard(request: HttpRequest, team: int | None = None) -> HttpResponse:
    """With no team, it is the one that was last published to."""
    caller = caller_of(request)
    teams = Organization.objects.visible_to(caller)
    if team is None:
        shared = Publication.objects.shared_with(caller).order_by("-decided_at")
        chosen = teams.filter(pk__in=shared.values("team")[:1]).first() or teams.first()
    else:
        chosen = get_object_or_404(teams, pk=team)
    sections = dashboard_of(caller, chosen) if chosen else []
    shown = {"teams": teams, "team": chosen, "sections": sections}
    return render(request, "dashboards/dashboard.html", shown)


@require_safe
@never_cache
@login_required
def own_datasets(request: HttpRequest) -> HttpResponse:
    caller = caller_of(request)
    own = DerivedDataset.objects.visible_to(caller).latest_versions()
    listed = own.select_related("source", "origin")
    page = Paginator(listed, DATASETS_ON_A_PAGE).get_page(request.GET.get("page"))
    shown = []
    for dataset in page:
        saved = Chart.objects.presentations_of(dataset)
        charts = [{"name": name, "presentation": saved[name]} for name in saved]
        shown.append((dataset, panel_of(caller, dataset, charts)))
    teams = Organization.objects.visible_to(caller)
    context = {"teams": teams, "page": page, "shown": shown}
    return render(request, "dashboards/datasets.html", context)


@require_POST
@login_required
def delete_own_dataset(request: HttpRequest, id: UUID) -> HttpResponse:
    caller = caller_of(request)
    dataset = get_object_or_404(DerivedDataset.objects.visible_to(caller), pk=id)
    try:
        delete_dataset(caller, dataset)
    except AppError as error:
        messages.error(request, error.message)
    else:
        messages.success(request, f"You deleted {dataset.name}.")
    return redirect("own-datasets")


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
@login_required
def publication(request: HttpRequest, id: UUID) -> HttpResponse:
    caller = caller_of(request)
    row = get_object_or_404(Publication.objects.visible_to(caller).with_datasets(), pk=id)
    if request.method == "POST":
        _decide(request, row)
        return redirect("publication", row.pk)
    panel, sights = panel_of(caller, row.dataset, row.charts), audience_of(row)
    audience = {sight: [name for name in sights if sights[name] is sight] for sight in Sight}
    earlier = deciding.namesakes(row.dataset, row.team).visible_to(caller).with_datasets()
    is_pending = row.status == PublicationStatus.PENDING
    context = {
        "publication": row,
        "panel": panel,
        "all_rows": draw("All that is shared", {"type": "table"}, panel.view) if panel.view else "",
        "audience": [(sight, names) for sight, names in audience.items() if names],
        "replaces": earlier.filter(status=PublicationStatus.PUBLISHED) if is_pending else (),
    }
    return render(request, "dashboards/publication.html", context)


@require_safe
@never_cache
@login_required
def chart_in_chat(request: HttpRequest, id: UUID) -> HttpResponse:
    caller = caller_of(request)
    if not (chart := Chart.objects.visible_to(caller).filter(pk=id).first()):
        return _missing(request, "This chart has been deleted, or is someone else's.")
    try:
        return HttpResponse(draw(chart.name, chart.presentation, view_for(caller, chart.dataset)))
    except AppError as error:
        return _missing(request, f"{chart} cannot be drawn. {error.message}")


@require_safe
@never_cache
@login_required
def proposal_in_chat(request: HttpRequest, id: UUID) -> HttpResponse:
    visible = Publication.objects.visible_to(caller_of(request)).with_datasets()
    if not (row := visible.filter(pk=id).first()):
        return _missing(request, "This proposal has been deleted, or is someone else's.")
    return render(request, "dashboards/proposal.html", {"publication": row})


def _decide(request: HttpRequest, row: Publication) -> None:
    if decide := DECISIONS.get(request.POST.get("decision", "")):
        try:
            decided = decide(caller_of(request), row)
        except AppError as error:
            messages.error(request, error.message)
        else:
            messages.success(request, f"You {decided.status} {decided.dataset}.")


def _missing(request: HttpRequest, reason: str) -> HttpResponse:
    return render(request, "dashboards/missing.html", {"reason": reason})
