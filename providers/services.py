"""Changes to providers, their keys, models and model configs."""

from collections.abc import Iterable

from core import progress
from core.accounts.caller import Caller
from core.vault.sealing import clean_credential, seal
from core.writes import archive_unused, configuring, delete_unused, require_unused, save_valid
from providers.gateway import ListedModel
from providers.models import LanguageModel, ModelConfig, ModelKind, Provider


def save_provider(caller: Caller, provider: Provider) -> None:
    caller.require_admin("change providers")
    with configuring(caller):
        save_valid(provider)
        provider.refresh_from_db(fields=["key"])  # a new address has cleared it


def delete_provider(caller: Caller, provider: Provider) -> None:
    caller.require_admin("delete providers")
    with configuring(caller):
        archive_unused(provider)
        for model in provider.language_models.filter(archived_at=None):
            archive_unused(model)


def set_provider_key(caller: Caller, provider: Provider, api_key: str | None) -> None:
    """Seals the key for the address that `provider` has. None removes the key."""
    caller.require_admin("change keys")
    with configuring(caller):
        if api_key is None:
            provider.key = None
        else:
            provider.key = seal(clean_credential(api_key, "api_key"), provider.key_ref.purpose)
        provider.save(update_fields=["key"])


def save_model(caller: Caller, model: LanguageModel) -> None:
    caller.require_admin("change models")
    with configuring(caller):
        identity = {"provider": model.provider_id, "api_name": model.api_name, "kind": model.kind}
        stored = LanguageModel.objects.filter(pk=model.pk, kind=ModelKind.EMBEDDING)
        if stored.exclude(**identity).exists():  # its stored vectors would pass for another's
            require_unused(model)
        save_valid(model)


def delete_model(caller: Caller, model: LanguageModel) -> None:
    caller.require_admin("delete models")
    with configuring(caller):
        archive_unused(model)


def import_models(
    caller: Caller, provider: Provider, listed: Iterable[ListedModel]
) -> list[LanguageModel]:
    """Adds those that the provider does not have yet, and returns them."""
    caller.require_admin("import models")
    with configuring(caller):
        known = {model.api_name for model in provider.language_models.visible_to(caller)}
        fresh = {entry.api_name: entry for entry in listed if entry.api_name not in known}
        models = [
            LanguageModel(provider=provider, api_name=name, label=entry.label, kind=entry.kind)
            for name, entry in fresh.items()
        ]
        for model in progress.each(models, "Saving models"):
            save_valid(model)
    return models


def save_config(caller: Caller, config: ModelConfig) -> None:
    with configuring(caller):
        config.require_editor(caller)
        config.settle_ownership(caller)
        save_valid(config)


def delete_config(caller: Caller, config: ModelConfig) -> None:
    with configuring(caller):
        config.require_editor(caller)
        delete_unused(config)
