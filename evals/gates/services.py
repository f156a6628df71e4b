"""Setting and removing a gate, and running what it asks for."""

from agents.models import Agent
from agents.services.revisions import publish_agent
from core.accounts.caller import Caller
from core.errors import Invalid, NotFound
from core.writes import configuring, save_valid
from evals.gates.ruling import gate_of, rule_on, under_way
from evals.models import EvalRun, Gate
from evals.running.starting import EvalRequest, start_eval


def require_gate(agent: Agent) -> Gate:
    if gate := gate_of(agent):
        return gate
    raise NotFound(f"{agent} has no gate.")


def save_gate(caller: Caller, gate: Gate) -> None:
    """Publishes the revision that callers get, if none is published."""
    with configuring(caller, "Published as its gate was set."):
        agent = Agent.objects.get(id=gate.agent_id)
        agent.require_editor(caller)
        if gate.suite.agent_id != agent.id:
            raise Invalid(
                f"{gate.suite} tries another agent than {agent}. Choose one of its own suites.",
                field="suite",
            )
        if agent.published is None:
            publish_agent(caller, agent, None)
        save_valid(gate)


def delete_gate(caller: Caller, gate: Gate) -> None:
    """What is published stays published."""
    with configuring(caller):
        gate.agent.require_editor(caller)
        gate.delete()


def run_for_gate(caller: Caller, gate: Gate, revision: int) -> EvalRun:
    """Starts the runs that the gate lacks, or else runs the revision again. Returns the first."""
    with configuring(caller):  # whose lock makes a second click find the first one's runs
        ruling = rule_on(gate, revision)
        going = {eval_run.revision: eval_run for eval_run in under_way(gate, ruling)}
        first, *_ = [
            going.get(number) or start_eval(caller, gate.suite, EvalRequest(revision=number))
            for number in ruling.to_run or [revision]
        ]
        return first
