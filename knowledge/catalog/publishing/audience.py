"""What each member of a team would be shown of a publication, by their grants as they are now."""

from django.db import models

from core.accounts.caller import Caller
from knowledge.catalog.access import under_grant
from knowledge.catalog.derived.policy import Hidden, Outdated, entitlement
from knowledge.catalog.models import DerivedDataset, Grant, Publication
from knowledge.catalog.scope import Scope


class Sight(models.TextChoices):
    ALL = "all", "Shown all of these rows"
    PART = "part", "Shown only their own part"
    NOTHING = "nothing", "Shown nothing"


def audience_of(publication: Publication) -> dict[str, Sight]:
    dataset, source = publication.dataset, publication.dataset.source.spec
    members = publication.team.members.filter(is_active=True).order_by("username")
    in_force = Grant.objects.in_force().filter(source_id=source.id, user__in=members)
    grants = {grant.user_id: grant for grant in in_force}
    by_scope: dict[str, Sight] = {}
    sights = {}
    for member in members:
        scope = Scope.whole(source, Caller(member.pk, member.username, member.role))
        if not scope.caller.is_admin:
            grant = grants.get(member.pk)
            scope = under_grant(scope, grant) if grant else scope.narrowed(capabilities=())
        if scope.fingerprint not in by_scope:
            by_scope[scope.fingerprint] = _sight(scope, dataset)
        sights[member.username] = by_scope[scope.fingerprint]
    return sights


def _sight(scope: Scope, dataset: DerivedDataset) -> Sight:
    try:
        return Sight.ALL if entitlement(scope, dataset).is_whole else Sight.PART
    except (Hidden, Outdated):
        return Sight.NOTHING
