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
    """A server's controls: one of `BindingField.modes`, and a tool's name on each line."""

    mode: str = "off"
    names: str = ""

    @classmethod
    def showing(cls, binding: ToolBinding) -> "BindingInput":
        if binding.tools is None:
            return cls("all")
        return cls("some" if binding.tools else "none", "\n".join(binding.tools))


@dataclass(frozen=True, slots=True)
class Bound:
    tools: list[str] | None

    def __str__(self) -> str:
        return "all tools" if self.tools is None else ", ".join(self.tools) or "no tools"


class BindingWidget(forms.Widget):
    """Only reads. templates/agents/tools.html draws the controls."""

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> BindingInput:
        return BindingInput(data.get(name, "off"), data.get(f"{name}-names", ""))


class BindingField(forms.Field):
    """One server: cleans to `Bound`, or to None if the agent does not use it."""

    widget = BindingWidget
    modes = {"off": "Not used", "all": "All tools", "some": "Chosen tools", "none": "No tools"}

    def __init__(self, server: Server, *, may_bind: bool) -> None:
        super().__init__(label=server.name, required=False, initial=BindingInput())
        self.server = server
        self.may_bind = may_bind

    def to_python(self, value: Any) -> Bound | None:
        if value.mode not in self.modes:
            raise forms.ValidationError("Choose which of its tools the agent may call.")
        names = forms.CharField(required=False).clean(value.names)
        tools = {"all": None, "none": [], "some": _distinct(names.splitlines())}
        return None if value.mode == "off" else Bound(tools[value.mode])


def _distinct(names: list[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, names))))
