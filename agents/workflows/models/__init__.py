from agents.workflows.models.run import Attempt, StepRun, WorkflowRun
from agents.workflows.models.workflow import Workflow, WorkflowVersion

__all__ = ["Attempt", "StepRun", "Workflow", "WorkflowRun", "WorkflowVersion"]
