"""The ledger of model calls, and the budgets and rate limits that hold callers back."""
