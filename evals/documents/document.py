"""A suite's settings and cases, with no ids. Its gate is no part of it.

Otherwise a change could lower the bar that it is held to, and setting a gate may publish.
"""

import json
from decimal import Decimal
from hashlib import sha256
from typing import Any

from pydantic import Field

from core.money import money
from evals.models import Case, Suite
from evals.shapes import Name, Shape
from evals.suites.services import columns_of
from providers.messages import Json


class SuiteDocument(Shape):
    """A key that is left out keeps its value."""

    suite: Name = Field(description="Its name. This key tells it from an agent's document.")
    agent: str = ""
    description: str = ""
    judge: str | None = None
    organization: str | None = None
    live_tools: list[str] = []
    concurrency: int = Field(8, strict=True)
    max_cost_usd: Decimal | None = None
    dataset: str = ""
    cases: list[Any] = Field([], description="All of them, except those that a dataset gives.")


def document_of(suite: Suite) -> Json:
    cases = suite.cases.filter(external_id="") if suite.dataset else suite.cases.all()
    return {
        "suite": suite.name,
        "agent": suite.agent.name,
        "description": suite.description,
        "judge": suite.judge.name if suite.judge else None,
        "organization": suite.organization.name if suite.organization else None,
        "live_tools": suite.live_tools,
        "concurrency": suite.concurrency,
        "max_cost_usd": None if suite.max_cost_usd is None else money(suite.max_cost_usd),
        "dataset": suite.dataset,
        "cases": [_written(case) for case in cases],
    }


def tag_of(suite: Suite, document: Json) -> str:
    return f"{origin_of(suite)}-{fingerprint(document)}"


def origin_of(suite: Suite) -> str:
    """Tells it from a suite of the same name in another installation."""
    return fingerprint([suite.id, suite.created_at.timestamp()])[:8]


def fingerprint(value: Any) -> str:
    return sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _written(case: Case) -> Json:
    return {key: value for key, value in columns_of(case.shape).items() if value}
