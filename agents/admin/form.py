"""The agent page's form, and how what was edited in it becomes `AgentChanges`."""

import re
from dataclasses import asdict
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict

from agents.admin import catalog, composite, memory
from agents.admin.edits import EditsForm
from agents.admin.fields import (
    BindingField,
    BindingInput,
    FoldersField,
    PromptField,
    TagsField,
)
from agents.document import AgentChanges
from agents.exporting import shared_keys_of
from agents.models import Agent
from agents.models.agent import RetrievalMode
from agents.services.agents import DOCUMENT_KEYS
from core.accounts.caller import Caller
from core.accounts.models import Organization, User
from core.accounts.models.people import Role
from core.console.choosing import NameInput, are_many
from core.console.forms import show_refusal
from core.console.pairs import HOW_TO_WRITE, PairsField
from core.console.rendering import LongFormRenderer
from core.errors import AppError
from core.money import money
from core.parsing import parse_as
from providers.models import LanguageModel, ModelConfig, ModelKind
from providers.tools.models import Server

AGENT_COLUMNS = [
    *("name", "summary", "visibility", "audience", "enabled", "is_default", "window_messages"),
    *("limit_steps", "limit_depth", "limit_seconds", "limit_tokens", "limit_cost_usd"),
    *("retrieval_top_k", "retrieval_max_distance", "category"),
]
CONFIG_COLUMNS = ["temperature", "top_p", "max_tokens"]
FIELDS_BY_KEY = {key: field for field, key in DOCUMENT_KEYS.items()} | {
    "prompt": "description",
    "extracts": "extracts_origin",
    "chained_action": "action_kind",
    **dict.fromkeys(["properties", "required", "$defs", "additionalProperties"], "output_schema"),
}
PLACEHOLDERS = {
    "temperature": "Default",
    "top_p": "Default",
    "limit_tokens": "No limit",
    "limit_cost_usd": "No limit",
    "retrieval_max_distance": "No limit",
    **memory.PLACEHOLDERS,
}


class AgentForm(EditsForm, composite.CompositeFields, memory.MemoryFields, catalog.CatalogFields):
    default_renderer = LongFormRenderer()

    description = PromptField(label="Prompt")
    model = forms.ChoiceField()
    tags = TagsField(required=False, help_text="With commas between them.")
    organization = forms.ChoiceField(required=False, help_text="Its authors may edit this too.")
    owner = forms.ChoiceField(
        error_messages={"invalid_choice": "No active author or admin is called “%(value)s”."}
    )
    extra = PairsField(
        label="Further settings",
        widget=forms.Textarea(
            {"rows": 2, "placeholder": "reasoning.effort = low", "spellcheck": "false"}
        ),
        help_text=f"Sent to the provider as they are. {HOW_TO_WRITE}",
    )
    config = forms.ChoiceField(
        label="Shared model config",
        required=False,
        help_text="The agent follows it. Changing a setting above gives the agent a copy instead.",
    )
    scopes = FoldersField(
        label="Folders",
        required=False,
        help_text="One on each line. It reads all that is below them, and nothing else.",
    )
    retrieval_mode = forms.ChoiceField(
        label="Retrieval",
        required=False,
        choices=[("", "Default: before each answer, if it has folders"), *RetrievalMode.choices],
    )
    use_version = forms.IntegerField(required=False, widget=forms.HiddenInput)

    def __init__(self, caller: Caller, agent: Agent | None, data: QueryDict | None = None) -> None:
        super().__init__(data, label_suffix="")
        self.agent = agent
        bindings = agent.tool_bindings.select_related("server", "approvers") if agent else ()
        self.bindings = list(bindings)
        self.initial = _values_of(agent) if agent else {"owner": caller.username}
        self.fields |= forms.fields_for_model(Agent, AGENT_COLUMNS)
        self.fields |= forms.fields_for_model(ModelConfig, CONFIG_COLUMNS)
        self.offer_memory(caller)
        self.offer_catalog(caller, agent)
        for field in self.fields.values():
            field.show_hidden_initial = False
        self.fields["window_messages"].label = "Window"
        self.fields["is_default"].label = "Default agent"
        for name, text in PLACEHOLDERS.items():
            self.fields[name].widget.attrs["placeholder"] = text
        organizations = set(Organization.objects.visible_to(caller).values_list("name", flat=True))
        self._offer_choices(caller, organizations)
        self._offer_configs(caller)
        self._offer_servers(caller, organizations)
        if not caller.is_admin:
            del self.fields["owner"], self.fields["is_default"]
        self.remember_what_is_shown()

    def _offer_choices(self, caller: Caller, organizations: set[str]) -> None:
        models = LanguageModel.objects.visible_to(caller).filter(kind=ModelKind.CHAT, enabled=True)
        model_names = [str(model) for model in models.select_related("provider")]
        if len(model_names) == 1:
            self.initial.setdefault("model", model_names[0])
        staff = User.objects.filter(is_active=True).exclude(role=Role.MEMBER)
        owners = staff.values_list("username", flat=True) if caller.is_admin else ()
        for name, blank, offered in [
            ("model", "Choose a model", model_names),
            ("organization", "None", organizations),
            ("owner", None, owners),
        ]:
            # What is stored stays on offer, even if this person could not have chosen it.
            names = {*offered, self.initial.get(name, "")} - {""}
            choices = [(choice, choice) for choice in sorted(names)]
            self.fields[name].choices = [("", blank), *choices] if blank else choices  # type: ignore[attr-defined]
        if caller.is_admin and are_many(staff):
            self.fields["owner"].widget = NameInput("Type a username")

    def _offer_configs(self, caller: Caller) -> None:
        shared = ModelConfig.objects.visible_to(caller).filter(shared=True)
        offered = shared.select_related("model__provider") if self.agent else shared.none()
        choices = [(str(config.id), str(config)) for config in offered]
        if not self.initial.get("config"):
            choices.insert(0, ("", "None"))
        self.fields["config"].choices = choices  # type: ignore[attr-defined]

    def _offer_servers(self, caller: Caller, organizations: set[str]) -> None:
        bindable = set(Server.objects.visible_to(caller).values_list("id", flat=True))
        bound = {binding.server_id: BindingInput.showing(binding) for binding in self.bindings}
        for server in Server.objects.filter(Q(id__in=bindable) | Q(id__in=bound)):
            stored = bound.get(server.id, BindingInput())
            approvers = sorted({*organizations, stored.approvers} - {""})
            field = BindingField(server, approvers, may_bind=server.id in bindable)
            field.initial = stored
            self.fields[f"server-{server.id}"] = field

    def servers(self) -> list[forms.BoundField]:
        return [field for field in self if isinstance(field.field, BindingField)]

    def clean(self) -> None:
        if not self.errors and self.cleaned_data["use_version"] and "description" in self.edits():
            message = "Save or undo your edit before you use another version."
            self.add_error("description", message)

    def also_replaced(self) -> list[str]:
        prompt = ["description"] if self.cleaned_data["use_version"] else []
        settings = ["model", "extra", *CONFIG_COLUMNS] if self.edits().get("config") else []
        return prompt + settings + composite.partners_of(self.edits())

    def describe_clash(self, name: str) -> str:
        if name == "description" and self.agent:
            version = self.agent.prompt.version
            return f"While you were editing, someone saved version {version}."
        return super().describe_clash(name)

    def changes(self) -> AgentChanges:
        """Only what was edited, so that other people's edits to other fields stand."""
        values = self.edits() if self.agent else self.cleaned_data
        keys = composite.keys_from(values, self.cleaned_data)
        for name in values.keys() & self.stored.keys() - composite.FIELDS:
            group, _, key = DOCUMENT_KEYS.get(name, name).rpartition(".")
            if isinstance(self.fields[name], BindingField):
                keys["tools"] = self._tools(values)
            elif name.startswith(catalog.PREFIX):
                keys["catalog"] = self.catalog_from(self.stored | values)
            else:
                (keys.setdefault(group, {}) if group else keys)[key] = values[name]
        memory.apply_switches(keys, self.cleaned_data)
        if keys.get("organization") == "":
            keys["organization"] = None
        if keys.get("retrieval", {}).get("mode") == "":
            keys["retrieval"]["mode"] = None
        if config_id := keys.pop("config", None):
            keys["config"] = int(config_id)
        if version_id := self.cleaned_data["use_version"]:
            keys["prompt"] = version_id
        return parse_as(AgentChanges, keys)

    def _tools(self, values: dict[str, Any]) -> list[dict[str, Any]]:
        wanted = {b.server.name: self.stored[f"server-{b.server_id}"] for b in self.bindings}
        wanted |= {str(f.label): values[f.name] for f in self.servers() if f.name in values}
        return [{"server": name, **asdict(bound)} for name, bound in wanted.items() if bound]

    def refuse(self, error: AppError) -> None:
        """The service names a document's key, which may be a field of another name."""
        key = error.field or ""
        head = re.split(r"[.\[]", key)[0]
        name = FIELDS_BY_KEY.get(key) or self.catalog_field(key) or FIELDS_BY_KEY.get(head, head)
        # A schema is long, so its errors keep the key at fault.
        reason = error.message if name == "output_schema" and key != name else error.reason
        show_refusal(self, AppError(reason, field=name if name in self.fields else error.field))


def _values_of(agent: Agent) -> dict[str, Any]:
    cost_usd, keys = agent.limit_cost_usd, shared_keys_of(agent)
    return {
        **forms.model_to_dict(agent, AGENT_COLUMNS),
        **forms.model_to_dict(agent.config, CONFIG_COLUMNS),
        **composite.values_of(agent, keys),
        **memory.values_of(agent, keys),
        # A one-line input would drop line breaks, and that would look like an edit.
        "summary": " ".join(agent.summary.split()),
        "tags": " ".join(", ".join(agent.tags).split()),
        "description": agent.prompt.body,
        "scopes": agent.scopes,
        "retrieval_mode": agent.retrieval_mode,
        "model": str(agent.config.model),
        "extra": agent.config.extra,
        "config": str(agent.config_id) if agent.config.shared else "",
        "limit_cost_usd": None if cost_usd is None else Decimal(money(cost_usd)),
        "organization": agent.organization.name if agent.organization else "",
        "owner": agent.owner.username,
    }
