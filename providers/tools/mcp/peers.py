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
from core.tracing.propagation import outgoing
from core.vault.keys import derive_key, require_master_key
from providers.budget import Inherited, Share
from providers.calls import Note, Usage
from providers.messages import Json
from providers.tools.tool import CallContext, Mode, Output, Reached, Rehearsal

TREE = "agentconsole/tree"
RUN = "agentconsole/run"
EVAL = "agentconsole/eval"
REHEARSES = "agentconsole/rehearses"  # on a listed agent that heeds EVAL, as older ones do not
AGENT_PREFIX = "agent__"
MOST_LISTED = 200
MAX_NOTE_CHARS = 2000
FORFEITED = "No report came of what it spent, so its whole share of the budget is forfeited."
UNCOUNTED = "It answered without saying what it spent, so that is not counted."
WAITING = "It waits for approval in its own deployment, and keeps its share of the budget."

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


class Eval(BaseModel):
    live_tools: list[str] = []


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


class Errand:
    """One call to an agent of another deployment, and the share of the budget that it holds."""

    def __init__(self, agent: str, context: CallContext) -> None:
        # Names are marked as ours, since another deployment may share one.
        path = tuple(name if "/" in name else name + _our_mark() for name in context.path)
        handed = context.budget.hold_share(path)
        self.meta: Json = {TREE: Tree(**asdict(handed)).model_dump(mode="json"), **outgoing()}
        if context.mode is not Mode.LIVE:
            self.meta[EVAL] = Eval(live_tools=sorted(context.rehearsal.live_tools)).model_dump()
        self._agent, self._context, self._share = agent, context, Share.of(handed)
        self._is_settled = False

    def settle(self, output: Output, meta: Json | None) -> Output:
        """Charges the tree with what the other side reports, and passes its notes up."""
        if not meta or RUN not in meta:  # it is done, and is of a kind that keeps no accounts
            self.release()
            uncounted = self._named(Note("usage_unreported", UNCOUNTED))
            return replace(output, notes=(*output.notes, uncounted))
        try:
            report = Report.model_validate(storable_json(meta[RUN]))
        except ValidationError:
            return output
        usage = Usage(**dict(report.usage))
        self._context.budget.charge(usage, report.rounds, report.tool_calls)
        notes = [Note(each.code, each.message) for each in report.notes]
        if report.status == "waiting":
            self._share = self._share.up_to(usage, min(report.rounds, report.tool_calls))
            notes.append(Note("sub_agent_waiting", WAITING))
        elif report.status and output.is_error:
            notes.append(Note("sub_agent_failed", output.content))
        self.release()
        reached = Reached(tuple(report.called_agents), tuple(report.called_tools))
        return replace(output, notes=(*output.notes, *map(self._named, notes)), reached=reached)

    def release(self) -> None:
        self._context.budget.release(self._share)
        self._is_settled = True

    def close(self) -> None:
        """However the call has ended."""
        if not self._is_settled:
            self._context.note(self._named(Note("usage_unreported", FORFEITED)))

    def _named(self, note: Note) -> Note:
        return Note(note.code, f"{self._agent}: {storable(note.message)[:MAX_NOTE_CHARS]}")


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


def rehearsal_in(meta: Any) -> tuple[Mode, Rehearsal]:
    if not meta or EVAL not in meta:
        return Mode.LIVE, Rehearsal()
    try:
        return Mode.EVAL, Rehearsal(frozenset(parse_as(Eval, meta[EVAL]).live_tools))
    except Invalid as error:
        raise Invalid(error.message, field=f"_meta.{EVAL}") from None


def _our_mark() -> str:
    return f"/{derive_key(require_master_key(), 'deployment name').hex()[:12]}"
