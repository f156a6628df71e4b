from evals.models.gate import Gate
from evals.models.push import SuitePushRecord
from evals.models.replay import Replay, ReplayOutcome, ReplayResult
from evals.models.run import UNFINISHED, CaseResult, EvalRun, EvalStatus, Trial
from evals.models.suite import Case, Suite

__all__ = [
    "UNFINISHED",
    "Case",
    "CaseResult",
    "EvalRun",
    "EvalStatus",
    "Gate",
    "Replay",
    "ReplayOutcome",
    "ReplayResult",
    "Suite",
    "SuitePushRecord",
    "Trial",
]
