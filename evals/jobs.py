"""Registers the jobs of every part."""

from evals.datasets import jobs as datasets  # noqa: F401
from evals.nightly import subject as nightly  # noqa: F401
from evals.replays import jobs as replays  # noqa: F401
from evals.running import jobs as running  # noqa: F401
