"""A turn that is handed what it would have gathered. It mounts no server, and searches nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from agents.runs.steps import Context, ToolStep
from providers.tools.toolbox import Toolbox


@dataclass(frozen=True, slots=True)
class Staging:
    context: Context
    box: Toolbox
    admit: Callable[[Sequence[ToolStep]], None]  # a round's calls; its AppError ends the run
