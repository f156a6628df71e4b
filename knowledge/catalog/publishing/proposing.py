"""All that a model can do towards publishing. It shares nothing."""

from collections.abc import Sequence

from django.urls import reverse

from core.accounts.models import Organization
from core.notices.sending import Link, News, send_notice
from core.writes import configuring
from knowledge.catalog.charts.spec import Presentation, misfits
from knowledge.catalog.derived.policy import Entitlement
from knowledge.catalog.derived.reaching import readable
from knowledge.catalog.models import Chart, DerivedDataset, Publication, PublicationStatus
from knowledge.catalog.publishing.deciding import namesakes, settle
from knowledge.catalog.query.rejections import Problem, Problems, Rejected, not_one_of, quoted
from knowledge.catalog.scope import Scope
from providers.messages import Json

MAX_CHARTS = 12


def propose(scope: Scope, name: str, chart_names: Sequence[str], team_name: str) -> Publication:
    """The same proposal again is the same row. Another replaces the one that still waits."""
    problems = Problems()
    with problems.gathering():
        dataset, entitled = _own_dataset(scope, name)
        charts = _charts(dataset, entitled, chart_names)
    with problems.gathering():
        team = _team(scope, team_name)
    problems.raise_any()
    with configuring(scope.caller):
        open_ones = namesakes(dataset, team).filter(
            dataset__owner_id=dataset.owner_id,
            status__in=[PublicationStatus.PENDING, PublicationStatus.PUBLISHED],
        )
        if same := open_ones.filter(dataset=dataset, charts=charts).first():
            return same
        for waiting in open_ones.filter(status=PublicationStatus.PENDING):
            settle(waiting, PublicationStatus.REPLACED)
        proposal = Publication.objects.create(
            dataset=dataset, team=team, charts=charts, agent=scope.use.agent
        )
        send_notice([dataset.owner_id], _news_of(proposal))
    return proposal


def _own_dataset(scope: Scope, name: str) -> tuple[DerivedDataset, Entitlement]:
    me = scope.caller.user_id
    if (found := readable(scope, name).get(name)) and found[0].owner_id == me:
        return found
    own = [each.name for each, _ in readable(scope).values() if each.owner_id == me]
    among = "the datasets that you materialized"
    raise Rejected(not_one_of("unknown_dataset", "/dataset", "dataset", name, among, own))


def _charts(dataset: DerivedDataset, entitled: Entitlement, names: Sequence[str]) -> list[Json]:
    """A chart that was made for an earlier version serves if it still fits."""
    latest = Chart.objects.presentations_of(dataset)
    rows, problems = dataset.rows if entitled.is_whole else [], []
    for n, name in enumerate(names):
        at, among = f"/artifacts/{n}", "the charts of this dataset"
        if name not in latest:
            problems.append(not_one_of("unknown_chart", at, "chart", name, among, latest))
        elif faults := misfits(Presentation(**latest[name]), entitled.fields, rows):
            message = f"{quoted(name)} does not fit {dataset}. Save it again: {faults[0].message}"
            problems.append(Problem("outdated_chart", at, message))
    if problems:
        raise Rejected(*problems)
    return [{"name": name, "presentation": latest[name]} for name in dict.fromkeys(names)]


def _team(scope: Scope, name: str) -> Organization:
    teams = Organization.objects.visible_to(scope.caller)
    if team := teams.filter(name=name).first():
        return team
    names = teams.values_list("name", flat=True)
    raise Rejected(not_one_of("unknown_team", "/audience/team", "team", name, "your teams", names))


def _news_of(proposal: Publication) -> News:
    return News(
        type="publication.proposed",
        key=proposal.notice_key,
        title=f"Publish {proposal.dataset.name} to {proposal.team}?",
        body="Nothing is shared until you approve.",
        links=[Link("Review the proposal", reverse("publication", args=[proposal.pk]))],
        data={"publication": str(proposal.pk)},
    )
