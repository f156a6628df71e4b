"""An agent's model and settings, changed without changing any other agent's."""

from typing import Any

from agents.document import SettingsKeys
from agents.models import Agent
from core.accounts.caller import Caller
from core.errors import Invalid
from core.writes import save_valid
from providers.models import LanguageModel, ModelConfig

COLUMNS = ["model", *SettingsKeys.model_fields]


def reconfigure(caller: Caller, agent: Agent, model: str | None, settings: SettingsKeys) -> None:
    current = {key: getattr(agent.config, key) for key in COLUMNS} if agent.config_id else {}
    wanted: dict[str, Any] = current | {
        key: ModelConfig._meta.get_field(key).get_default() if value is None else value  # type: ignore[union-attr]
        for key, value in settings.given().items()
    }
    if model is not None:
        wanted["model"] = LanguageModel.objects.visible_to(caller).named(model)
    if "model" not in wanted:
        raise Invalid("A new agent needs a model, as provider:api_name.", field="model")
    if _is_its_own(agent):
        config = agent.config
    elif wanted != current:
        config = ModelConfig(shared=False)
    else:
        return
    for key, value in wanted.items():
        setattr(config, key, value)
    config.owner_id, config.organization_id = agent.owner_id, agent.organization_id
    save_valid(config)
    agent.config = config


def discard_if_abandoned(config_id: int | None) -> None:
    if config_id is not None:
        ModelConfig.objects.filter(id=config_id, shared=False, agents=None).delete()


def _is_its_own(agent: Agent) -> bool:
    if not agent.config_id or agent.config.shared:
        return False
    return agent.pk is not None and list(agent.config.agents.all()) == [agent]
