"""The agent that an eval run tries, and its judge."""

from agents.runs.serving import ServedAgent, serve, serve_chosen
from core.accounts.caller import Caller
from core.errors import AppError, Conflict, NotFound
from evals.models import EvalRun
from providers.calls import Endpoint, Usage
from providers.pricing import priced


def reference_to_agent(eval_run: EvalRun) -> str:
    other_model = eval_run.model and f"+{eval_run.model}"
    return f"{eval_run.agent.name}@{eval_run.revision}{other_model}"


def serve_judge(caller: Caller, eval_run: EvalRun) -> ServedAgent | AppError | None:
    """None if the run has no judge. One that cannot be asked leaves the answers unscored."""
    if eval_run.judge_revision is None:
        return None
    if eval_run.judge is None:
        return NotFound("The judge has been deleted.")
    try:
        return serve_chosen(caller, eval_run.judge, eval_run.judge_revision)
    except AppError as error:
        return error


def require_runnable(caller: Caller, eval_run: EvalRun) -> None:
    players = [serve(caller, reference_to_agent(eval_run)), serve_judge(caller, eval_run)]
    for player in players if eval_run.max_cost_usd is not None else ():
        if isinstance(player, ServedAgent):
            require_price(player.endpoint)


def require_price(endpoint: Endpoint) -> None:
    if priced(endpoint, Usage(input_tokens=1, output_tokens=1)).cost_usd is None:
        raise no_price(endpoint)


def no_price(endpoint: Endpoint) -> Conflict:
    model = f"{endpoint.connection.provider}:{endpoint.api_name}"
    message = f"The model {model} has no known price, so a spending cap cannot be kept."
    return Conflict(f"{message} Ask an admin to set its prices.", code="unknown_price")
