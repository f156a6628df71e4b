"""Who may use what an author has written."""

from typing import Self, TypeVar

from django.core.exceptions import ValidationError
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet
from core.fields import one_of

Row = TypeVar("Row", bound=models.Model, covariant=True)


class Visibility(models.TextChoices):
    PRIVATE = "private", "Private: only its editors"
    ORG = "org", "Its organization"
    PUBLIC = "public", "Anyone who is signed in"


class SharedQuerySet(OwnedQuerySet[Row]):
    def shared_with(self, caller: Caller) -> Self:
        if caller.is_admin:
            return self
        return self.filter(
            models.Q(visibility=Visibility.PUBLIC)
            | models.Q(visibility=Visibility.ORG, organization_id__in=caller.organization_ids)
            | self.editors_include(caller)
        )


class Shared(Owned):
    visibility = models.CharField(max_length=16, choices=Visibility, default=Visibility.PRIVATE)

    class Meta:
        abstract = True
        constraints = [
            one_of("visibility", Visibility),
            models.CheckConstraint(
                name="%(app_label)s_%(class)s_shared_with_an_organization",
                condition=~models.Q(visibility=Visibility.ORG, organization=None),
            ),
        ]

    def clean(self) -> None:
        if self.visibility == Visibility.ORG and self.organization_id is None:
            raise ValidationError({"organization": "Name the organization to share it with."})
