"""`search`: the passages of documents that best match a query."""

from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field

from agents.workflows.engine.running import RunningStep
from agents.workflows.expressions.templates import has_placeholder, render_text
from agents.workflows.kinds import Keys, Saving, StepKind, step_kind
from agents.workflows.steps.readers import everyone_who_reads
from core.errors import Invalid
from knowledge.models import reach_of
from knowledge.scopes import ROOT, clean_scope, covers
from knowledge.search.api import MAX_RESULTS, MAX_SCOPES
from knowledge.search.finding import search
from knowledge.search.services import results_of
from providers.accounting import Purpose
from providers.budget import lone_call_budget
from providers.calls import Note

SCOPE_CLOSED = Note("scope_closed", "Some of the folders are closed to a reader of this run.")


class SearchKeys(Keys):
    search: str = Field(pattern=r"\S", title="Search for")
    scopes: Annotated[list[str], Field(min_length=1, max_length=MAX_SCOPES, title="Folders")] = [
        ROOT
    ]
    limit: int = Field(default=10, ge=1, le=MAX_RESULTS, title="Most passages")
    max_distance: float | None = Field(default=None, ge=0, le=2)


@step_kind
class SearchStep(StepKind[SearchKeys]):
    name = "search"
    keys = SearchKeys
    input_help = None

    def check(self, keys: SearchKeys, saving: Saving) -> None:
        if saving.input is not None:
            raise Invalid("A search takes no input. Its query is under `search`.", field="input")
        for at, scope in enumerate(keys.scopes):
            field = f"scopes[{at}]"
            if has_placeholder(scope):
                raise Invalid("Write the folder out. It cannot come from a template.", field=field)
            if clean_scope(scope, field) not in reach_of(saving.caller):
                raise Invalid(
                    f"The folder {scope} is closed to you."
                    " An admin can open it to your organization.",
                    field=field,
                )

    def run(self, keys: SearchKeys, step: RunningStep) -> Any:
        query, scopes = render_text(keys.search, step.scope), list(map(clean_scope, keys.scopes))
        step.show_input({"query": query, "scopes": scopes})
        reach = reach_of(*everyone_who_reads(step), scopes=scopes)
        budget = lone_call_budget(step.caller, Purpose.SEARCH)
        found = step.wait_for(
            search(reach, query, keys.limit, max_distance=keys.max_distance, budget=budget)
        )
        step.record_usage(budget.spent)
        is_narrowed = any(covers(scopes, path) for path in reach.closed) or any(
            scope not in reach for scope in scopes
        )
        return {
            "results": [
                asdict(result) | {"document": str(result.document)}
                for result in results_of(found, reach)
            ],
            "notes": list(map(asdict, [*found.notes, *[SCOPE_CLOSED] * is_narrowed])),
        }
