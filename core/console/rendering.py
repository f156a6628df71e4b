"""For a form of dozens of fields, where Django's three templates for each <input> add up."""

from typing import Any

from django.forms.renderers import DjangoTemplates
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString

_INPUTS = {f"django/forms/widgets/{kind}.html" for kind in ("text", "number", "checkbox", "hidden")}


class LongFormRenderer(DjangoTemplates):
    def render(self, template_name: str, context: Any, request: Any = None) -> Any:
        if template_name not in _INPUTS:
            return super().render(template_name, context, request)
        widget = context["widget"]
        own = {key: widget[key] for key in ("type", "name", "value") if widget[key] is not None}
        attributes = (
            f" {name}" if value is True else f' {name}="{conditional_escape(value)}"'
            for name, value in (own | widget["attrs"]).items()
            if value is not False
        )
        return SafeString(f"<input{''.join(attributes)}>")
