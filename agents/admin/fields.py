"""Form fields whose value survives a trip through a browser unchanged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from django import forms
from django.utils.text import normalize_newlines

from agents.models import ToolBinding
from core.errors import Invalid
from knowledge.scopes import clean_scope
from providers.tools.models import Server


class PromptField(forms.CharField):
    """Keeps all white space, but for the CRLF that browsers make of every line break."""

    widget = forms.Textarea

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        return normalize_newlines(super().to_python(value) or "")


class TagsField(forms.CharField):
    def to_python(self, value: Any) -> Any:
        return _distinct((super().to_python(value) or "").split(","))


class LinesField(forms.CharField):
    widget: Any = forms.Textarea

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return _distinct((super().to_python(value) or "").split("\n"))


class FoldersField(LinesField):
    """One on each line, because a path may hold anything but a line break."""

    widget = forms.Textarea({"rows": 2, "placeholder": "/handbook", "spellcheck": "false"})

    def to_python(self, value: Any) -> Any:
        lines = super().to_python(value)
        try:
            return _distinct([clean_scope(line) for line in lines])
        except Invalid as error:
            raise forms.ValidationError(error.reason) from error


class BindingInput(NamedTuple):
    """A server's controls: one of `BindingField.modes`, and lists with a tool on each line."""

    mode: str = "off"
    names: str = ""
    approve: str = ""
    approvers: str = ""

    @classmethod
    def showing(cls, binding: ToolBinding) -> "BindingInput":
        mode = "all" if binding.tools is None else "some" if binding.tools else "none"
        approvers = binding.approvers.name if binding.approvers else ""
        return cls(mode, "\n".join(binding.tools or ()), "\n".join(binding.approve), approvers)

    @property
    def guarded(self) -> list[str]:
        return _distinct(self.approve.splitlines())


@dataclass(frozen=True, slots=True)
class Bound:
    tools: list[str] | None
    approve: list[str]
    approvers: str | None

    def __str__(self) -> str:
        tools = "all tools" if self.tools is None else ", ".join(self.tools) or "no tools"
        guarded = f"; approval for {', '.join(self.approve)}" if self.approve else ""
        return tools + guarded + (f"; approved by {self.approvers}" if self.approvers else "")


class BindingWidget(forms.Widget):
    """Only reads. templates/agents/tools.html draws the controls."""

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> BindingInput:
        rest = [data.get(f"{name}-{part}", "") for part in BindingInput._fields[1:]]
        return BindingInput(data.get(name, "off"), *rest)


class BindingField(forms.Field):
    """One server: cleans to `Bound`, or to None if the agent does not use it."""

    widget = BindingWidget
    modes = {"off": "Not used", "all": "All tools", "some": "Chosen tools", "none": "No tools"}

    def __init__(self, server: Server, organizations: list[str], *, may_bind: bool) -> None:
        super().__init__(label=server.name, required=False, initial=BindingInput())
        self.server = server
        self.organizations = organizations  # that may be named as its approvers
        self.may_bind = may_bind

    def to_python(self, value: Any) -> Bound | None:
        if value.mode not in self.modes:
            raise forms.ValidationError("Choose which of its tools the agent may call.")
        names, _, approvers = map(forms.CharField(required=False).clean, value[1:])
        tools = {"all": None, "none": [], "some": _distinct(names.splitlines())}
        if value.mode == "off":
            return None
        return Bound(tools[value.mode], value.guarded, approvers or None)


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, names))))
