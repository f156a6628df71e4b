from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.html import format_html

from agents.naming import named_by
from agents.spending import services
from agents.spending.models import Budget, Charge, RateLimit
from agents.spending.models.budget import WARNING_PERCENT
from agents.spending.models.subject import NOUNS
from agents.spending.panels import unpriced_models
from agents.spending.standings import fetch_standings
from core.console import RowForm, RowsAdmin, badge, moment
from core.console.cells import Tone
from core.console.logs import LogAdmin
from core.money import money

SUBJECT = ("Whose", {"fields": list(NOUNS), "description": "Choose exactly one."})
TONES: dict[str, Tone] = {"succeeded": "good", "failed": "bad", "interrupted": "warn"}


class LimitForm(RowForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if tokens := self.fields.get("token"):  # many people's have the same name
            field: Any = tokens
            field.queryset = field.queryset.select_related("user")
            field.label_from_instance = lambda token: f"{token.user}: {token} ({token.prefix}…)"
        if limit := self.initial.get("limit_usd"):
            self.initial["limit_usd"] = Decimal(money(limit))


class Limits(RowsAdmin):
    delete_row = services.delete_limit
    form = LimitForm
    list_select_related = list(NOUNS)
    search_fields = ["agent__name", "user__username", "organization__name", "token__name"]

    def whose(self, limit: Any) -> str:
        return limit.subject


@admin.register(Budget)
class Budgets(Limits):
    save_row = services.save_budget
    audit_kind = "budget"
    when_empty = (
        "A budget limits what an agent, a person, an organization or a token may spend on models "
        "in a day or a month. An admin can add one."
    )
    when_deleted = "Nothing limits this spending from then on. The ledger keeps its calls."

    change_form_template = "spending/budget.html"
    list_before_template = "spending/unpriced.html"
    list_display = ["whose", "period", "limit", "spent", "used", "resets"]
    list_filter = ["period"]
    readonly_fields = ["spent", "reserved", "used", "resets"]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"unpriced": unpriced_models(request)})

    def render_change_form(self, request: HttpRequest, context: Any, **options: Any) -> Any:
        context["unpriced"] = unpriced_models(request)
        return super().render_change_form(request, context, **options)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        fetch_standings(changelist.result_list)
        return changelist

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        standing = [("This period", {"fields": self.readonly_fields})] if obj else []
        return [*standing, ("Limit", {"fields": ["limit_usd", "period"]}), SUBJECT]

    @admin.display(ordering="limit_usd")
    def limit(self, budget: Budget) -> str:
        return f"${money(budget.limit_usd)}"

    def spent(self, budget: Budget) -> str:
        return f"${money(budget.standing.spent)}"

    @admin.display(description="reserved for calls under way")
    def reserved(self, budget: Budget) -> str:
        return f"${money(budget.standing.reserved)}"

    def used(self, budget: Budget) -> str:
        percent = budget.standing.percent
        tone: Tone = "bad" if percent >= 100 else "warn" if percent >= WARNING_PERCENT else "good"
        return badge(f"{percent}%", tone)

    def resets(self, budget: Budget) -> str:
        return moment(budget.standing.resets_at)


@admin.register(RateLimit)
class RateLimits(Limits):
    save_row = services.save_rate_limit
    audit_kind = "rate limit"
    when_empty = (
        "A rate limit caps the turns in a minute of an agent, a person, an organization or a "
        "token. Without one there is no cap. An admin can add one."
    )

    list_display = ["whose", "requests_per_minute", "added"]
    fieldsets = [("Limit", {"fields": ["requests_per_minute"]}), SUBJECT]


@admin.register(Charge)
class Charges(LogAdmin):
    when_empty = "Talk to an agent. Every call to a model is entered here, with what it cost."

    list_display = ["when", "called", "purpose", "for_agent", "person", "tokens", "cost", "ended"]
    list_filter = ["purpose", "outcome", "kind", ("cost_usd", admin.EmptyFieldListFilter)]
    list_lookups = ("cost_usd__isempty", "run_id")
    list_select_related = ["user"]
    search_fields = ["=agent_name", "=user__username", "=model", "=provider"]
    fields = readonly_fields = [
        *("when", "called", "purpose", "for_agent", "person", "run", "ended", "cost"),
        *("input_tokens", "cache_read_tokens", "cache_write_tokens"),
        *("output_tokens", "reasoning_tokens", "duration_ms"),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return super().changelist_view(request, {"title": "Ledger", **(extra_context or {})})

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        return named_by(queryset, search_term, "iexact"), False

    @admin.display(ordering="created_at")
    def when(self, charge: Charge) -> str:
        return moment(charge.created_at)

    @admin.display(description="model")
    def called(self, charge: Charge) -> str:
        return f"{charge.provider}:{charge.model}"

    @admin.display(description="agent")
    def for_agent(self, charge: Charge) -> str:
        return charge.agent_name or "—"

    def person(self, charge: Charge) -> str:
        return str(charge.user or "—")

    def run(self, charge: Charge) -> str:
        link = '<a class="ac-link" href="/admin/runs/run/{0}/change/">Open the run</a>'
        return format_html(link, charge.run_id) if charge.run_id else "—"

    def tokens(self, charge: Charge) -> str:
        return f"{charge.input_tokens:,} in, {charge.output_tokens:,} out"

    @admin.display(ordering="cost_usd")
    def cost(self, charge: Charge) -> str:
        return badge("unknown", "warn") if charge.cost_usd is None else f"${money(charge.cost_usd)}"

    @admin.display(description="outcome")
    def ended(self, charge: Charge) -> str:
        return badge(charge.outcome, TONES.get(charge.outcome, "plain"))
