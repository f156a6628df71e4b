from agents.workflows.models.push import WorkflowPushRecord
from agents.workflows.models.run import Attempt, StepRun, WorkflowRun
from agents.workflows.models.secret import NamedSecret, SecretGrant
from agents.workflows.models.webhook import Webhook
from agents.workflows.models.workflow import Workflow, WorkflowVersion

__all__ = [
    "Attempt",
    "NamedSecret",
    "SecretGrant",
    "StepRun",
    "Webhook",
    "Workflow",
    "WorkflowPushRecord",
    "WorkflowRun",
    "WorkflowVersion",
]
