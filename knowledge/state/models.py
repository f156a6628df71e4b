import secrets
from typing import Self

from django.core.validators import MaxValueValidator, RegexValidator
from django.db import models

from core.accounts.caller import Caller
from core.accounts.models import Owned, OwnedQuerySet, User, audited

bare_identifier = RegexValidator(
    r"\A[a-z][a-z0-9_]{0,31}\Z",
    "Use up to 32 lower-case letters, digits and underscores, and start with a letter.",
)


def new_key() -> str:
    return secrets.token_hex(6)


class NamespaceQuerySet(OwnedQuerySet["Namespace"]):
    def usable_by(self, caller: Caller) -> Self:
        """Those that the caller's agents may read and write."""
        if caller.is_admin:
            return self
        if not caller.is_staff:
            return self.none()
        shared = Share.objects.filter(user_id=caller.user_id).values("namespace_id")
        return self.filter(self.editors_include(caller) | models.Q(pk__in=shared))

    def visible_to(self, caller: Caller) -> Self:
        return self.usable_by(caller)


class Namespace(Owned):
    """Who may use a set of tables. The tables themselves are in the state database."""

    name = models.CharField(max_length=32, unique=True, validators=[bare_identifier])
    # It names the login and the schema, so a name that is used again inherits nothing.
    key = models.CharField(max_length=12, unique=True, default=new_key, editable=False)
    shared_with: "models.ManyToManyField[User, Share]" = models.ManyToManyField(
        User,
        through="Share",
        related_name="+",
        blank=True,
        help_text="Other authors whose agents may read and write it.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = NamespaceQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        triggers = [audited("namespace")]

    def __str__(self) -> str:
        return self.name


def _budget(most: int) -> "models.PositiveIntegerField[int | None, int | None]":
    return models.PositiveIntegerField(
        null=True,
        blank=True,
        validators=[MaxValueValidator(most)],
        help_text="Empty is the default, and 0 turns the block off. An agent may set its own.",
    )


class InstallationBudget(models.Model):
    """One row at most."""

    id = models.SmallIntegerField(primary_key=True, default=1, editable=False)
    views = _budget(100)
    rows = _budget(1000)
    chars = _budget(200_000)

    class Meta:
        verbose_name = "state budget"
        triggers = [audited("state budget", subject="'installation'")]

    def __str__(self) -> str:
        return "The installation's state budget"


class Share(models.Model):
    namespace = models.ForeignKey(Namespace, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["namespace", "user"], name="one_share_each")]
        triggers = [
            audited(
                "namespace share",
                subject="""concat_ws(' with ',
                    (SELECT name FROM state_namespace WHERE id = changed.namespace_id),
                    (SELECT username FROM accounts_user WHERE id = changed.user_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.namespace} with {self.user}"
