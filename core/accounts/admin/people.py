from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html

from core.accounts import leaving, services
from core.accounts.models import Organization, Role, User
from core.accounts.signin.helping import HelpsPeopleIn
from core.console import RowForm, RowsAdmin, badge, caller_of, moment, row_view
from core.console.choosing import type_among_many
from core.console.filters import RelatedFilter
from core.console.forms import RowsField
from core.errors import Conflict


class PersonForm(RowForm):
    organizations = RowsField(
        Organization.objects.all(), help_text="Teams, which are added under Organizations."
    )

    class Meta:
        labels = {"email": "E-mail"}


class HeirForm(forms.Form):
    to = forms.ModelChoiceField(
        User.objects.none(), label="New owner", empty_label="Choose a person"
    )
    deactivate = forms.BooleanField(label="They are leaving: deactivate them too", required=False)

    def __init__(self, person: User, data: Any = None) -> None:
        super().__init__(data)
        field: Any = self.fields["to"]
        staff = User.objects.filter(is_active=True).exclude(role=Role.MEMBER)
        field.queryset = staff.exclude(id=person.id)
        type_among_many(self, "to")


@admin.register(User)
class People(HelpsPeopleIn):
    admins_only = True
    save_row = services.save_user
    delete_row = services.delete_user
    service_fields = ("organizations",)
    audit_kind = "user"
    found_by = ("username", "email")
    found_as = "{username}"
    when_deleted = "Their tokens go too. To lock someone out and keep their work, deactivate them."

    form = PersonForm
    change_form_template = "accounts/person.html"
    row_views = (
        *HelpsPeopleIn.row_views,
        "sign_in_link",
        "hand_over",
    )
    list_display = ["username", "full_name", "role_badge", "teams", "status", "last_signed_in"]
    list_filter = ["role", "is_active", "is_service_account", ("organizations", RelatedFilter)]
    search_fields = ["username", "full_name", "email"]
    actions = ["deactivate"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).prefetch_related("organizations")

    def get_fields(self, request: HttpRequest, obj: User | None = None) -> list[str]:
        fields = ["username", "full_name", "email", "role", "organizations", "is_active"]
        if obj is None:
            return [*fields, "is_service_account"]
        return [name for name in fields if not (obj.is_service_account and name == "email")]

    def context_of(self, request: HttpRequest, person: User) -> dict[str, Any]:
        tokens = person.tokens.in_force().count()
        return {"belongings": leaving.belongings_of(person), "tokens": tokens}

    def response_change(self, request: HttpRequest, obj: User) -> HttpResponse:
        if obj == request.user and obj.role != Role.ADMIN:  # this page is now closed to them
            return redirect("home")
        return super().response_change(request, obj)

    @row_view("POST")
    def sign_in_link(self, request: HttpRequest, person: User) -> HttpResponse:
        if not person.is_active:
            raise Conflict(
                f"{person} is deactivated, so no link would work. Make them active first."
            )
        link = request.build_absolute_uri(services.create_sign_in_link(person, caller_of(request)))
        context = {"secret": link, "reload_to": self.url_of(person)}
        return self.page(request, "accounts/new_link.html", person, **context)

    @row_view("GET", "POST")
    def hand_over(self, request: HttpRequest, person: User) -> HttpResponse:
        form = HeirForm(person, request.POST if request.method == "POST" else None)
        if form.is_valid():
            heir, is_leaving = form.cleaned_data["to"], form.cleaned_data["deactivate"]
            give = services.see_off if is_leaving else leaving.hand_over
            give(caller_of(request), person, heir)
            messages.success(request, f"What {person} owned now belongs to {heir}.")
            return redirect(self.url_of(person))
        context = {"form": form, **self.context_of(request, person)}
        return self.page(request, "accounts/hand_over.html", person, **context)

    @admin.action(description="Deactivate selected people", permissions=["change"])
    def deactivate(self, request: HttpRequest, people: Any) -> None:
        for person in people:
            person.is_active = False
            services.save_user(caller_of(request), person)
        messages.success(request, "They are signed out, and their tokens and schedules have ended.")

    @admin.display(description="role", ordering="role")
    def role_badge(self, person: User) -> str:
        return badge(person.role, "accent" if person.is_staff else "plain")

    @admin.display(description="organizations")
    def teams(self, person: User) -> str:
        return ", ".join(map(str, person.organizations.all()))

    @admin.display(ordering="is_active")
    def status(self, person: User) -> str:
        return badge("active", "good") if person.is_active else badge("deactivated", "warn")

    @admin.display(ordering="last_login")
    def last_signed_in(self, person: User) -> str:
        if person.is_service_account:
            return badge("service account")
        return moment(person.last_login) if person.last_login else "Never"


@admin.register(Organization)
class Organizations(RowsAdmin):
    admins_only = True
    save_row = services.save_organization
    delete_row = services.delete_organization
    audit_kind = "organization"
    when_empty = "An organization is a team that shares agents. Add one, then put people in it."
    found_by = ("name",)
    when_deleted = "Its people keep their accounts."

    change_form_template = "accounts/organization.html"
    fields = ["name"]
    list_display = ["name", "people", "added"]
    search_fields = ["name"]
    ordering = ["name"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).annotate(size=Count("memberships"))

    @admin.display(ordering="size")
    def people(self, organization: Any) -> str:
        if not organization.size:
            return "Nobody yet"
        return format_html(
            '<a class="ac-link" href="{}?organizations__id__exact={}">{}</a>',
            self.admin_site.get_model_admin(User).url_of(),
            organization.id,
            "1 person" if organization.size == 1 else f"{organization.size} people",
        )
