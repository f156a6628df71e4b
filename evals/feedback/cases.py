"""Turns a real run into a case."""

from itertools import count

from django.utils.text import Truncator

from agents.models import Agent
from agents.runs.asked import question_of, turns_before
from agents.runs.delegation.tree import called_agents, called_tools, tree_of
from agents.runs.history import UNANSWERED
from agents.runs.models import UNFINISHED, Rating, Role, Run
from agents.runs.services import note_reading
from agents.runs.summaries.wording import summary_in
from core.accounts.caller import Caller
from core.errors import Conflict, Invalid, NotFound
from core.fields import NAME_LENGTH
from core.writes import configuring
from evals.models import Case, Suite
from evals.shapes import MAX_TURNS, CaseShape, Expected, Line
from evals.suites.services import add_cases, check_case, save_suite
from providers.tools.tool import Mode

NOTE_CHARS = 4000


def make_case(caller: Caller, run: Run, suite: Suite | None = None) -> tuple[Case, bool]:
    """The case, and whether it is new. The run's feedback is then handled.

    The run's answer is only a note, never the reference. Its route is expected, unless the run was
    rated down: that case would pass by doing the same again.
    """
    with configuring(caller):
        agent = _agent_of(caller, run)
        if suite:
            _check_suite(suite, agent)
        suites = [suite] if suite else Suite.objects.visible_to(caller).filter(agent=agent)
        made = Case.objects.filter(suite__in=suites, source_run=run).first()
        note_reading(caller, run)
        run.feedback.update(handled=True)
        if made:
            return made, False
        check_case(shape := _shape_of(run))
        (case,) = add_cases(caller, suite or _usual_suite(caller, agent), [shape], source_run=run)
        return case, True


def _agent_of(caller: Caller, run: Run) -> Agent:
    if not Run.objects.visible_to(caller).filter(id=run.id).exists():
        raise NotFound(f"There is no run “{run.id}”.")
    if run.agent is None:
        raise Conflict(f"The agent {run.agent_name} has been deleted.", code="gone")
    run.agent.require_editor(caller)
    if run.mode != Mode.LIVE:
        raise Conflict(
            "Only a real run becomes a case, and this is a trial.", code="not_a_real_run"
        )
    if run.status in UNFINISHED:
        raise Conflict("This run has not ended yet.", code="run_unfinished")
    return run.agent


def _check_suite(suite: Suite, agent: Agent) -> None:
    if suite.agent_id != agent.id:
        raise Invalid(
            f"{suite} tries another agent than {agent}. Choose one of its own suites.",
            field="suite",
        )


def _usual_suite(caller: Caller, agent: Agent) -> Suite:
    """The gate's, or else the agent's oldest, or else a new one."""
    suites = Suite.objects.visible_to(caller).filter(agent=agent)
    if suite := suites.order_by("gates__id", "id").first():
        return suite
    endings = ("-cases" if number == 1 else f"-cases-{number}" for number in count(1))
    names = (agent.name[: NAME_LENGTH - len(ending)] + ending for ending in endings)
    free = next(name for name in names if not Suite.objects.filter(name=name).exists())
    save_suite(caller, suite := Suite(name=free, agent=agent))
    return suite


def _shape_of(run: Run) -> CaseShape:
    *history, question = _lines_of(run)
    tree = tree_of(run)
    route = Expected(tools=called_tools(tree) or None, agents=called_agents(tree) or None)
    is_faulted = run.feedback.filter(rating=Rating.DOWN).exists()
    notes = {
        "feedback": "\n".join(run.feedback.exclude(comment="").values_list("comment", flat=True)),
        "answered": run.text,
        "called": ", ".join([*(route.tools or ()), *(route.agents or ())]) if is_faulted else "",
    }
    return CaseShape(
        input=[*history, question] if history else question.text,
        expected=Expected() if is_faulted else route,
        metadata={key: Truncator(text).chars(NOTE_CHARS) for key, text in notes.items() if text},
    )


def _lines_of(run: Run) -> list[Line]:
    run.require_context()
    question = question_of(run)
    if not (question and question.text.strip()):
        raise Conflict("This run's question has no text to make a case from.", code="no_question")
    history = [
        Line(role="user" if message.role == Role.USER else "assistant", text=message.text)
        for message in turns_before(question, run)
        if message.text.strip()
    ]
    if history and history[-1].role == "user":  # or an eval would have it answered first
        history.append(Line(role="assistant", text=UNANSWERED.text))
    first, *rest = [*history, Line(text=question.text)][-MAX_TURNS:]
    if summary := summary_in(run.context.messages[0]):
        first = Line(role=first.role, text=f"{summary}\n\n{first.text}")
    return [first, *rest]
