from agents.workflows.models.workflow import Workflow, WorkflowVersion

__all__ = ["Workflow", "WorkflowVersion"]
