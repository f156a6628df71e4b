"""How whoever starts many runs at once has a say in each of their model calls."""

from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TYPE_CHECKING

from providers.calls import Endpoint, Usage
from providers.errors import ProviderError

if TYPE_CHECKING:
    from providers.budget import RunBudget


class Pacer:
    """This one holds nothing back."""

    def admitted(
        self, endpoint: Endpoint, at_most: Usage, budget: "RunBudget"
    ) -> AbstractAsyncContextManager[None]:
        """Around each attempt. It may wait, or raise an AppError. `at_most` counts tokens only."""
        return nullcontext()

    def tries_again(self, endpoint: Endpoint, error: ProviderError) -> bool:
        """True to have the call admitted anew. False leaves it to the usual retries."""
        return False


UNPACED = Pacer()
