"""What two deployments tell each other in `_meta`, so that one tree of agents can span both.

The caller says where in its tree the call stands, and what is left to spend. The other side
reports what it spent and did. Either is data from outside, so each is checked as it is read.
"""

from dataclasses import asdict, replace
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from core.errors import Invalid
from core.parsing import parse_as
from core.text import storable, storable_json
from core.vault.keys import derive_key, require_master_key
from providers.budget import Inherited
from providers.calls import Note, Usage
from providers.messages import Json
from providers.tools.tool import CallContext, Output, Reached

TREE = "agentconsole/tree"
RUN = "agentconsole/run"
AGENT_PREFIX = "agent__"
MOST_LISTED = 200
MAX_NOTE_CHARS = 2000

Count = Annotated[int, Field(ge=0, le=10**12)]
# Rounded, since an amount such as 1e-999999999 would fill the memory when it is written out.
Money = Annotated[
    Decimal, Field(ge=0, lt=10**12), AfterValidator(lambda amount: round(amount, 12).normalize())
]
Names = Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=MOST_LISTED)]


class Tree(BaseModel):
    path: Names = []
    steps: Count | None = None
    depth: Count | None = None
    seconds: Annotated[float, Field(ge=0, le=10**12)] | None = None
    tokens: Count | None = None
    cost_usd: Money | None = None


class Spent(BaseModel):
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    reasoning_tokens: Count = 0
    cost_usd: Money | None = Field(lt=10**7)  # so that a sum of them fits its column


class Remark(BaseModel):
    code: str = Field(pattern=r"^[a-z0-9_]{1,64}$")
    message: str


class Report(BaseModel):
    """Of the whole tree below one call."""

    status: str = ""  # empty if no run began
    usage: Spent
    rounds: Count = 0
    tool_calls: Count = 0
    notes: list[Remark] = Field([], max_length=MOST_LISTED)
    called_agents: Names = []
    called_tools: Names = []


def agent_named(tool: str) -> str:
    return storable(tool.removeprefix(AGENT_PREFIX) or tool)


def hand_down(context: CallContext) -> Json:
    """The `_meta` of a call. Names are marked as ours, since another deployment may share one."""
    path = tuple(name if "/" in name else name + _our_mark() for name in context.path)
    return {TREE: Tree(**asdict(context.budget.handed_down(path))).model_dump(mode="json")}


def inherit(meta: Any) -> Inherited | None:
    """What a call's `_meta` hands down, with our own agents under their plain names again."""
    if not meta or TREE not in meta:
        return None
    try:
        tree = parse_as(Tree, storable_json(meta[TREE]))
    except Invalid as error:
        raise Invalid(error.message, field=f"_meta.{TREE}") from None
    path = tuple(name.removesuffix(_our_mark()) for name in tree.path)
    return replace(Inherited(**dict(tree)), path=path)


def count_in(output: Output, meta: Json | None, agent: str, context: CallContext) -> Output:
    """Charges the tree with what the other side reports, and passes its notes up."""
    try:
        report = Report.model_validate(storable_json((meta or {}).get(RUN)))
    except ValidationError:
        note = Note("usage_unreported", f"{agent}: Its server did not report what it spent.")
        return replace(output, notes=(*output.notes, note))
    context.budget.charge(Usage(**dict(report.usage)), report.rounds, report.tool_calls)
    notes = [Note(each.code, each.message) for each in report.notes]
    if report.status == "waiting":
        notes.append(Note("sub_agent_waiting", "It waits for approval in its own deployment."))
    elif report.status and output.is_error:
        notes.append(Note("sub_agent_failed", output.content))
    passed_up = [Note(n.code, f"{agent}: {storable(n.message)[:MAX_NOTE_CHARS]}") for n in notes]
    reached = Reached(tuple(report.called_agents), tuple(report.called_tools))
    return replace(output, notes=(*output.notes, *passed_up), reached=reached)


def _our_mark() -> str:
    return f"/{derive_key(require_master_key(), 'deployment name').hex()[:12]}"
