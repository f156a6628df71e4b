from importlib import import_module

from django.apps import AppConfig

from core.accounts.hooks import TOKEN_CAPS
from providers.accounting import keep_accounts_with


class SpendingConfig(AppConfig):
    name = "agents.spending"

    def ready(self) -> None:
        keep_accounts_with(import_module("agents.spending.accounts").LedgerAccount.of)
        TOKEN_CAPS.extend([self.get_model("Budget"), self.get_model("RateLimit")])
