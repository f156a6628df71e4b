"""What monitoring is told of model calls."""

from agents.spending.models import Charge
from core.monitoring.meters import Counter, Histogram

_MODEL = ("provider", "model")

CALLS = Counter("model_calls", "Attempts at a model call.", *_MODEL, "outcome")
CALL_SECONDS = Histogram("model_call_duration_seconds", "How long model calls took.", *_MODEL)
TOKENS = Counter("model_tokens", "Tokens sent and received.", *_MODEL, "direction")
COST = Counter("model_cost_usd", "What the calls with a known price cost.", *_MODEL)
UNPRICED = Counter("model_unpriced_calls", "Calls whose cost is unknown.", *_MODEL)


def count_call(charge: Charge, seconds: float) -> None:
    model = charge.provider, charge.model
    CALLS.add(*model, charge.outcome)
    CALL_SECONDS.observe(*model, seconds=seconds)
    TOKENS.add(*model, "input", amount=charge.input_tokens)
    TOKENS.add(*model, "output", amount=charge.output_tokens)
    if charge.cost_usd is None:
        UNPRICED.add(*model)
    else:
        COST.add(*model, amount=float(charge.cost_usd))
