"""What the whole tree called and was shown, against what the case names."""

from collections.abc import Collection, Sequence

from evals.scoring.outcome import Outcome
from evals.scoring.reference import folded
from evals.shapes import Expected, Verdict
from providers.tools.tool import spellings


def tools(expected: Expected, outcome: Outcome) -> Verdict | None:
    if expected.tools == []:
        return _none_of("tool", [name for _, name in outcome.tools])
    return _share("tools", expected.tools, _tool_names(outcome))


def forbidden_tools(expected: Expected, outcome: Outcome) -> Verdict | None:
    if not expected.forbidden_tools:
        return None
    called = _among(expected.forbidden_tools, _tool_names(outcome))
    return _none_of("forbidden tool", called)


def agents(expected: Expected, outcome: Outcome) -> Verdict | None:
    if expected.agents == []:
        return _none_of("agent", list(outcome.agents))
    return _share("agents", expected.agents, outcome.agents)


def sources(expected: Expected, outcome: Outcome) -> Verdict | None:
    if expected.sources == []:  # no names, since the reader may not be let into their folders
        reason = f"No source was to be shown, and {len(outcome.sources)} were."
        return Verdict(score=not outcome.sources, reason=reason)
    names = {name for _, name in outcome.sources}
    paths = {f"{folder.rstrip('/')}/{name}" for folder, name in outcome.sources}
    return _share("sources", expected.sources, names | paths)


def _tool_names(outcome: Outcome) -> set[str]:
    return {spelling for tool in outcome.tools for spelling in spellings(*tool)}


def _among(named: Sequence[str], reached: Collection[str]) -> list[str]:
    """A spreadsheet adds capitals and full stops, with which a forbidden tool would never match."""
    known = {folded(name).rstrip(".") for name in reached}
    return [name for name in named if folded(name).rstrip(".") in known]


def _share(kind: str, named: Sequence[str] | None, reached: Collection[str]) -> Verdict | None:
    if not named:
        return None
    wanted = list(dict.fromkeys(named))
    met = set(_among(wanted, reached))
    missing = [name for name in wanted if name not in met]
    found = len(wanted) - len(missing)
    reason = f"It reached {found} of the {len(wanted)} expected {kind}."
    if missing:
        reason += f" Missing: {', '.join(missing)}."
    return Verdict(score=found / len(wanted), reason=reason, missing=missing)


def _none_of(kind: str, called: Sequence[str]) -> Verdict:
    if not called:
        return Verdict(score=1, reason=f"It called no {kind}.")
    names = ", ".join(dict.fromkeys(called))
    return Verdict(score=0, reason=f"It was to call no {kind}, and called {names}.")
