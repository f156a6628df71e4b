"""Work that outlives a request. docs/contributing.md says how to write a kind of job."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core.jobs.kinds import job_kind
    from core.jobs.running import RunningJob
    from core.jobs.services import enqueue

__all__ = ["RunningJob", "enqueue", "job_kind"]

# Django imports an app's package before any model may be.
_MODULES = {"RunningJob": "running", "enqueue": "services", "job_kind": "kinds"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
