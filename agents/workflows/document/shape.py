"""The keys of a document, and those that any step may have."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from agents.workflows.document.graph import DEFAULT_CONCURRENCY, DEFAULT_RETRIES

MAX_STEPS = 200
MAX_DOCUMENT_BYTES = 256 << 10
MAX_CONCURRENCY = 100
MAX_RETRIES = 10
MAX_TIMEOUT_SECONDS = 30 * 24 * 3600

# What a pulled file or a workflow's row holds besides, so that either can be sent back.
IGNORED_KEYS = ("$comment", "id", "owner", "version", "editable", "created_at", "updated_at")


class WorkflowStep(BaseModel):
    """It also has the key of exactly one kind of step, such as `agent`, and that kind's others."""

    model_config = ConfigDict(extra="allow", strict=True)

    id: str
    needs: list[str] = []
    condition: Annotated[Any, Field(alias="if", description="A condition, as text.")] = None
    for_each: Any = Field(None, description="A list, or a template that gives one.")
    concurrency: int = Field(DEFAULT_CONCURRENCY, ge=1, le=MAX_CONCURRENCY)
    retries: int = Field(DEFAULT_RETRIES, ge=0, le=MAX_RETRIES)
    timeout_seconds: float | None = Field(None, gt=0, le=MAX_TIMEOUT_SECONDS)
    safe_to_repeat: bool = False
    input: Any = None


class Heading(BaseModel):
    model_config = ConfigDict(strict=True)

    name: str = ""
    description: str = ""
    organization: str | None = None


class WorkflowDocument(Heading):
    """It is saved whole: a key that is left out is cleared."""

    steps: list[WorkflowStep] = Field(min_length=1, max_length=MAX_STEPS)
    output: Any = Field(None, description="A template of the run's result.")
