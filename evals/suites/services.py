"""Changes to suites and to their cases."""

import json
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import Field

from agents.models import Agent
from agents.runs.models import Run
from core import progress
from core.accounts.caller import Caller
from core.errors import Conflict, Forbidden, Invalid, TooLarge
from core.parsing import parse_as
from core.text import storable_json
from core.writes import configuring, delete_unused, save_valid
from evals.models import Case, Suite
from evals.scoring.checks import require_usable_checks
from evals.shapes import MAX_TURNS, CaseShape, Line, Shape

MAX_CASES = 20_000
MAX_CASE_CHARS = 200_000
BATCH = 500
COLUMNS = list(CaseShape.model_fields)


class _Turns(Shape):
    input: list[Line] = Field(min_length=1, max_length=MAX_TURNS)


def save_suite(caller: Caller, suite: Suite) -> None:
    """A new suite that names no organization takes its agent's."""
    suite.live_tools = list(dict.fromkeys(filter(None, map(str.strip, suite.live_tools))))
    with configuring(caller):
        suite.require_editor(caller)
        suite.settle_ownership(caller)
        stored = Suite.objects.filter(pk=suite.pk).first()
        _check_agent(caller, suite, stored)
        if suite.judge and suite.judge_id != (stored and stored.judge_id):
            _require_usable(caller, suite.judge, "judge")
        if stored is None:
            suite.organization_id = suite.organization_id or suite.agent.organization_id
        save_valid(suite)


def delete_suite(caller: Caller, suite: Suite) -> None:
    """Its cases and eval runs go with it. One that is running stops."""
    with configuring(caller):
        suite.require_editor(caller)
        list(suite.runs.select_for_update().values_list("id"))  # so that no trial is added
        delete_unused(suite)


def add_cases(
    caller: Caller, suite: Suite, cases: Sequence[CaseShape], *, source_run: Run | None = None
) -> list[Case]:
    """All of them or none."""
    rows = [Case(suite=suite, source_run=source_run, **each) for each in _checked(cases)]
    with configuring(caller):
        suite.require_editor(caller)
        require_room(suite.cases.count() + len(rows))
        store_cases(rows)
    return rows


def replace_cases(caller: Caller, suite: Suite, cases: Sequence[CaseShape]) -> list[Case]:
    """The rows, in the order given. One that is unchanged, or has the same name, keeps its id."""
    written = _checked(cases)
    with configuring(caller):
        suite.require_editor(caller)
        spare = {case.id: case for case in suite.cases.all()}
        kept: dict[int, Case] = {}
        for key in (_whole, _name, _substance):
            _pair(written, spare, kept, key)
        rows = [kept.get(at) or Case(suite=suite, **each) for at, each in enumerate(written)]
        changed = [
            _rewritten(case, written[at])
            for at, case in kept.items()
            if _whole(vars(case)) != _whole(written[at])
        ]
        suite.cases.filter(id__in=spare).delete()
        store_cases([row for row in rows if row.pk is None], changed)
    return rows


def store_cases(new: Sequence[Case], changed: Sequence[Case] = ()) -> None:
    """For a service that has checked them, and holds the transaction."""
    for batch in progress.batches(changed, BATCH, "Changing cases"):
        Case.objects.bulk_update(batch, COLUMNS)
    for batch in progress.batches(new, BATCH, "Saving cases"):
        Case.objects.bulk_create(batch)


def change_case(caller: Caller, case: Case, shape: CaseShape) -> None:
    check_case(shape)
    with configuring(caller):
        case.suite.require_editor(caller)
        _rewritten(case, columns_of(shape)).save(update_fields=COLUMNS)


def delete_cases(caller: Caller, suite: Suite, ids: Sequence[int]) -> None:
    """Eval runs keep their copies."""
    with configuring(caller):
        suite.require_editor(caller)
        suite.cases.filter(id__in=ids).delete()


def parse_case(written: Any) -> CaseShape:
    """Raises Invalid, naming the key at fault."""
    if not isinstance(written, dict):
        raise Invalid("A case is an object of keys and values.")
    # Pydantic would report how the input fails as text, and again how it fails as turns.
    turns = written.get("input", "")
    if isinstance(turns, bool | dict | None):
        raise Invalid("This must be text, or a list of turns.", field="input")
    if isinstance(turns, list):
        parse_as(_Turns, {"input": turns})
    return parse_as(CaseShape, written)


@contextmanager
def naming_position(at: int) -> Iterator[None]:
    """For an error in one case of a list."""
    try:
        yield
    except Invalid as error:
        raise Invalid(error.reason, field=f"[{at}].{error.field or ''}".rstrip(".")) from None


def check_case(shape: CaseShape) -> None:
    require_usable_checks(shape.expected)
    if len(json.dumps(columns_of(shape), ensure_ascii=False)) > MAX_CASE_CHARS:
        raise Invalid(f"A case may hold {MAX_CASE_CHARS:,} characters.")


def require_room(count: int) -> None:
    if count > MAX_CASES:
        raise TooLarge(f"A suite may hold {MAX_CASES:,} cases. Split them among several.")


def columns_of(shape: CaseShape) -> dict[str, Any]:
    """As it is stored: what is not asked for is left out."""
    expected = shape.expected.model_dump(exclude_defaults=True)
    return storable_json(shape.model_dump(exclude={"expected"}) | {"expected": expected})


def _check_agent(caller: Caller, suite: Suite, stored: Suite | None) -> None:
    if suite.agent_id is None:
        raise Invalid("Choose the agent that it tries.", field="agent")
    if suite.agent_id != (stored and stored.agent_id):
        _require_usable(caller, suite.agent, "agent")
        if stored and stored.gates.exists():
            message = f"{stored} is the gate of {stored.agent}. Remove that gate first."
            raise Conflict(message, code="in_use", field="agent")
    if not Agent.objects.editable_by(caller).filter(id=suite.agent_id).exists():
        raise Forbidden(f"Only the editors of {suite.agent} may set up its suites.", field="agent")


def _require_usable(caller: Caller, agent: Agent, field: str) -> None:
    if not Agent.objects.visible_to(caller).filter(id=agent.id).exists():
        raise Invalid(f"There is none with the name “{agent.name}”.", field=field)
    if agent.archived_at:
        raise Invalid(f"{agent.name} is archived. Restore it, or choose another.", field=field)


def _checked(cases: Sequence[CaseShape]) -> list[dict[str, Any]]:
    require_room(len(cases))
    for at, shape in enumerate(progress.each(cases, "Checking cases")):
        with naming_position(at):
            check_case(shape)
    return [columns_of(shape) for shape in cases]


def _rewritten(case: Case, columns: dict[str, Any]) -> Case:
    for key, value in columns.items():
        setattr(case, key, value)
    vars(case).pop("shape", None)  # which is cached
    return case


def _pair(
    written: list[dict[str, Any]],
    spare: dict[int, Case],
    kept: dict[int, Case],
    key: Callable[[dict[str, Any]], str],
) -> None:
    """Moves rows from `spare`, by id, to `kept`, by the position of the case that they match."""
    alike: defaultdict[str, deque[int]] = defaultdict(deque)
    for case in spare.values():
        alike[key(vars(case))].append(case.id)
    alike.pop("", None)
    for at, columns in enumerate(written):
        if at not in kept and (ids := alike.get(key(columns))):
            kept[at] = spare.pop(ids.popleft())


def _whole(columns: dict[str, Any]) -> str:
    return json.dumps([columns[key] for key in COLUMNS], sort_keys=True)


def _name(columns: dict[str, Any]) -> str:
    return str(columns["name"])


def _substance(columns: dict[str, Any]) -> str:
    return json.dumps([columns["input"], columns["expected"]], sort_keys=True)
