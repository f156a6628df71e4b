from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from core.console import RowForm, RowsAdmin, badge, caller_of
from core.console.cells import code
from core.console.pairs import HOW_TO_WRITE, PairsField
from providers import services
from providers.models import ModelConfig, ModelKind

SETTINGS = ["temperature", "top_p", "max_tokens"]


class ConfigForm(RowForm):
    extra = PairsField(
        label="Further settings",
        help_text=f"Sent to the provider as they are. {HOW_TO_WRITE}",
    )

    def choices_among(self, rows: Any, name: str) -> Any:
        if name == "model":
            rows = rows.filter(kind=ModelKind.CHAT).select_related("provider")
        return super().choices_among(rows, name)


@admin.register(ModelConfig)
class ModelConfigs(RowsAdmin):
    authors_write = True
    save_row = services.save_config
    delete_row = services.delete_config
    audit_kind = "model config"
    when_empty = (
        "A config is a model with its settings. Each agent gets its own, "
        "so add one here only if several agents should share it."
    )

    form = ConfigForm
    change_form_template = "providers/config.html"
    list_display = ["title", *SETTINGS, "extra_keys", "sharing", "owned_by"]
    list_filter = ["shared"]
    list_select_related = ["model__provider", "owner", "organization"]
    search_fields = ["model__api_name", "model__provider__name"]

    def get_fields(self, request: HttpRequest, obj: ModelConfig | None = None) -> list[str]:
        if not self.has_change_permission(request, obj):
            return ["model", *SETTINGS, "extra_keys", "owned_by"]
        owner = ["owner"] if obj and caller_of(request).is_admin else []
        return ["model", *SETTINGS, "extra", "organization", *owner]

    @admin.display(description="config", ordering="model__api_name")
    def title(self, config: ModelConfig) -> str:
        return f"{config.model} (#{config.id})"

    @admin.display(description="further settings")
    def extra_keys(self, config: ModelConfig) -> str:
        return code(", ".join(config.extra)) if config.extra else ""

    @admin.display(ordering="shared")
    def sharing(self, config: ModelConfig) -> str:
        return badge("shared", "accent") if config.shared else badge("an agent's own")

    @admin.display(description="owner", ordering="owner__username")
    def owned_by(self, config: ModelConfig) -> str:
        return config.owner.username
