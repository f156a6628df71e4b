"""What authors write: it has an owner, and one rule for who may edit it."""

from typing import Any, Self, TypeVar

from django.db import models

from core.accounts.caller import Caller
from core.accounts.models.people import Organization, User
from core.errors import Forbidden, Invalid

Row = TypeVar("Row", bound=models.Model, covariant=True)


class OwnedQuerySet(models.QuerySet[Row]):
    def editable_by(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.filter(self.editors_include(caller))

    def with_editable(self, caller: Caller) -> Self:
        """Adds `editable`, which says whether the caller may edit each row."""
        editors = ~models.Q(pk__in=[]) if caller.is_admin else self.editors_include(caller)
        return self.annotate(editable=models.Case(models.When(editors, then=True), default=False))

    @staticmethod
    def editors_include(caller: Caller, through: str = "") -> models.Q:
        """The rule for anyone but an admin. `through` is a path of lookups to the owned row."""
        if not caller.is_staff:
            return models.Q(pk__in=[])
        owns = models.Q((f"{through}owner_id", caller.user_id))
        return owns | models.Q((f"{through}organization_id__in", caller.organization_ids))


class Owned(models.Model):
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    organization = models.ForeignKey(
        Organization,
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Its authors may edit this too.",
    )

    class Meta:
        abstract = True

    def require_editor(self, caller: Caller) -> None:
        """Goes by the stored row, whatever has been changed on this one."""
        rows: Any = type(self)._default_manager
        if self.pk is None:
            caller.require_staff(f"add {self._meta.verbose_name_plural}")
        elif not rows.editable_by(caller).filter(pk=self.pk).exists():
            raise Forbidden(
                f"Only its owner, authors in its organization and admins may open or change {self}."
            )

    def settle_ownership(self, caller: Caller) -> None:
        """Gives a new row to the caller, and checks a change of owner or of organization."""
        rows = type(self)._default_manager
        stored = rows.filter(pk=self.pk).values_list("owner_id", "organization_id").first()
        owner_id, organization_id = stored or (caller.user_id, None)
        self.owner_id = self.owner_id or owner_id
        if self.owner_id != owner_id:
            caller.require_admin("choose another owner")
        joinable = {None, organization_id, *caller.organization_ids}
        if self.organization_id not in joinable and not caller.is_admin:
            raise Invalid("Choose an organization that you belong to.", field="organization")
