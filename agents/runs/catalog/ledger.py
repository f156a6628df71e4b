"""What a tree of runs has spent of its catalog budgets. A whole tree runs in one process."""

import threading
from collections.abc import Mapping

from core.errors import Forbidden
from knowledge.catalog.scope import Budgets

Accounts = Mapping[str, Budgets]
Spent = dict[str, tuple[int, int]]  # queries and rows, by account


class OverBudget(Forbidden):
    code = "budget_exhausted"


class Ledger:
    """A query must fit in every account that it is drawn on, and counts against them all."""

    def __init__(self, spent: Spent | None = None) -> None:
        self.spent = dict(spent or {})
        self._lock = threading.RLock()  # operations run in threads

    def left(self, accounts: Accounts) -> Budgets:
        queries, rows = [], []
        with self._lock:
            for name, budgets in accounts.items():
                asked, given = self.spent.get(name, (0, 0))
                queries += [] if budgets.queries is None else [max(budgets.queries - asked, 0)]
                rows += [] if budgets.rows is None else [max(budgets.rows - given, 0)]
        return Budgets(min(queries, default=None), min(rows, default=None))

    def spend(self, accounts: Accounts, queries: int, rows: int) -> None:
        with self._lock:
            left = self.left(accounts)
            if left.queries is not None and queries > left.queries:
                raise OverBudget("The budget of queries is spent. Answer with what you have.")
            if left.rows is not None and rows > left.rows:
                raise OverBudget(f"The budget has only {left.rows:,} rows left. Take fewer.")
            for name in accounts:
                asked, given = self.spent.get(name, (0, 0))
                self.spent[name] = (asked + queries, given + rows)
