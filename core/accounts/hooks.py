"""What the floors above tell accounts about, since it cannot import them."""

from typing import Any, TypeVar

from django.db import models

Model = TypeVar("Model", bound=type[models.Model])

_AGENT_MODELS: list[type[models.Model]] = []


def named_by_tokens(model: Model) -> Model:
    """Registers the model of agents, to which a token may be limited."""
    _AGENT_MODELS.append(model)
    return model


def all_agents() -> Any:
    (model,) = _AGENT_MODELS
    return model._default_manager.all()
