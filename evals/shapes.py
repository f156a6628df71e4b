"""A case as it is written, and the verdict on an answer to it. Both are stored as JSON."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

MAX_TURNS = 100

Name = Annotated[str, Field(min_length=1)]

GATED = ("answer", "tools", "agents")
SCORES = (*GATED, "sources")  # each from 0 to 1


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Line(Shape):
    role: Literal["user", "assistant"] = "user"
    text: str


class Expected(Shape):
    """What is left out is not asked for. An empty list of tools or agents allows none."""

    answer: str | None = Field(None, description="The reference, which the judge is shown.")
    tools: list[Name] | None = None
    agents: list[Name] | None = None
    sources: list[Name] | None = Field(None, description="Files that the model must be shown.")
    forbidden_tools: list[Name] = []
    exact: str | None = None
    contains: list[Name] = []
    regex: str | None = None
    json_schema: dict[str, Any] | None = None


class CaseShape(Shape):
    name: str = Field("", max_length=200)
    input: str | Annotated[list[Line], Field(min_length=1, max_length=MAX_TURNS)] = Field(
        description="A question, or several turns. Everything up to the last `assistant` line is"
        " history. The agent answers each line after it, and its last answer is scored."
    )
    expected: Expected = Expected()
    metadata: dict[str, Any] = {}

    @field_validator("input")
    @classmethod
    def _ends_with_a_question(cls, written: str | list[Line]) -> str | list[Line]:
        last = Line(text=written) if isinstance(written, str) else written[-1]
        if last.role != "user" or not last.text.strip():
            raise ValueError("It must end with something for the agent to answer")
        return written

    @property
    def lines(self) -> list[Line]:
        return [Line(text=self.input)] if isinstance(self.input, str) else self.input


class Verdict(Shape):
    score: float | None = Field(ge=0, le=1, description="None: it could not be scored.")
    reason: str = ""
    missing: list[str] = []
