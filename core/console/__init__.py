"""What every page of the console is made from."""

from core.console.access import caller_of
from core.console.cells import badge, moment
from core.console.forms import RowForm
from core.console.reading import ReadOnlyAdmin, row_view
from core.console.writing import RowsAdmin

__all__ = [
    "ReadOnlyAdmin",
    "RowForm",
    "RowsAdmin",
    "badge",
    "caller_of",
    "moment",
    "row_view",
]
