"""The models that answer for an agent when its own cannot."""

from collections.abc import Sequence

from agents.models import Agent, FallbackLink
from core.accounts.caller import Caller
from core.errors import Invalid
from providers.models import LanguageModel, ModelKind

MAX_FALLBACKS = 5


def set_fallbacks(caller: Caller, agent: Agent, names: Sequence[str]) -> None:
    if len(names) > MAX_FALLBACKS:
        raise Invalid(f"An agent may have {MAX_FALLBACKS} of these.", field="fallbacks")
    unwanted = {link.model_id: link for link in FallbackLink.objects.filter(agent=agent)}
    for position, name in enumerate(names):
        field = f"fallbacks[{position}]"
        if name in names[:position]:
            raise Invalid(f"“{name}” is listed twice.", field=field)
        model = LanguageModel.objects.visible_to(caller).named(name, field)
        if model.kind != ModelKind.CHAT:
            raise Invalid(f"{model} is not a chat model.", field=field)
        link = unwanted.pop(model.id, None) or FallbackLink(agent=agent, model=model)
        link.position = position
        link.save()
    for link in unwanted.values():
        link.delete()
