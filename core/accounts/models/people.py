from typing import Any, ClassVar, Self

import pgtrigger
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.utils.functional import cached_property

from core.accounts.caller import Caller
from core.accounts.models.audit import audited
from core.accounts.profile import Profile, known_time_zone
from core.fields import one_of


class OrganizationQuerySet(models.QuerySet["Organization"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.filter(id__in=caller.organization_ids)


class Organization(models.Model):
    name = models.CharField(
        max_length=100,
        unique=True,
        validators=[RegexValidator(r"^\w[^/\n]*\Z", "Start with a letter, and use no slash.")],
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects = OrganizationQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        triggers = [audited("organization")]

    def __str__(self) -> str:
        return self.name


class Role(models.TextChoices):
    ADMIN = "admin"
    AUTHOR = "author"
    MEMBER = "member"


def validate_time_zone(name: str) -> None:
    if name != known_time_zone(name):
        raise ValidationError("Name a time zone, such as Europe/London.")


validate_locale = RegexValidator(
    r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8})*\Z", "Write a language tag, such as de or en-GB."
)


class UserQuerySet(models.QuerySet["User"]):
    def visible_to(self, caller: Caller) -> Self:
        return self if caller.is_admin else self.filter(id=caller.user_id)


UserManager = BaseUserManager.from_queryset(UserQuerySet)


class User(AbstractBaseUser):
    username = models.CharField(
        max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    full_name = models.CharField(max_length=150, blank=True)
    email = models.EmailField(blank=True)
    role = models.CharField(
        max_length=16,
        choices=Role,
        default=Role.MEMBER,
        help_text="Admins manage everything, authors write agents, and members use them.",
    )
    organizations: "models.ManyToManyField[Organization, Membership]" = models.ManyToManyField(
        Organization, through="Membership", related_name="members", blank=True
    )
    timezone = models.CharField(
        "time zone",
        max_length=64,
        blank=True,
        default="",
        db_default="",
        validators=[validate_time_zone],
    )
    locale = models.CharField(
        max_length=35,
        blank=True,
        default="",
        db_default="",
        validators=[validate_locale],
        help_text="Your language and region, such as de or en-GB.",
    )
    is_active = models.BooleanField("active", default=True)
    # A trigger raises it whenever `is_active` changes, so that no session comes back with them.
    session_generation = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    is_service_account = models.BooleanField(
        "service account",
        default=False,
        db_default=False,
        help_text="For a job, not a person: it holds tokens, and never signs in.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    objects: ClassVar = UserManager()

    USERNAME_FIELD = "username"

    class Meta:
        ordering = ["username"]
        verbose_name = "person"
        verbose_name_plural = "people"
        constraints = [
            one_of("role", Role),
            models.CheckConstraint(
                name="service_accounts_cannot_sign_in",
                condition=models.Q(is_service_account=False)
                | models.Q(password__startswith=UNUSABLE_PASSWORD_PREFIX, email=""),
                violation_error_message="A service account has no password and no e-mail address.",
            ),
        ]
        triggers = [
            audited(
                "user",
                subject="changed.username",
                # The log cannot be altered, so it must not hold what erasing a person removes.
                masked=["password", "full_name", "email", "timezone", "locale"],
                ignored=["last_login", "session_generation"],
            ),
            pgtrigger.Trigger(
                name="end_sessions",
                when=pgtrigger.Before,
                operation=pgtrigger.Update,
                func="""
                    NEW.session_generation :=
                        OLD.session_generation + (NEW.is_active <> OLD.is_active)::int;
                    RETURN NEW;
                """,
            ),
        ]

    @cached_property
    def caller(self) -> Caller:
        names = dict(self.organizations.values_list("id", "name"))
        profile = Profile(self.full_name, tuple(names.values()), self.locale, self.timezone)
        return Caller(self.id, self.username, self.role, frozenset(names), profile=profile)

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + str(self.session_generation or "")

    # Django's admin asks these. What staff may do there is decided by the Caller alone.

    @property
    def is_staff(self) -> bool:
        return self.role != Role.MEMBER

    def has_perm(self, permission: str, row: Any = None) -> bool:
        return False

    def has_module_perms(self, app_label: str) -> bool:
        return self.is_staff


class Membership(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    organization = models.ForeignKey(Organization, models.CASCADE, related_name="memberships")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["user", "organization"], name="one_membership_each")
        ]
        triggers = [
            audited(
                "membership",
                subject="""concat_ws(' in ',
                    (SELECT username FROM accounts_user WHERE id = changed.user_id),
                    (SELECT name FROM accounts_organization WHERE id = changed.organization_id))""",
            )
        ]

    def __str__(self) -> str:
        return f"{self.user} in {self.organization}"
