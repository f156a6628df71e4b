from agents.workflows.admin import runs, workflows
from agents.workflows.secrets.admin import Secrets
from agents.workflows.starts.panel import schedules_of
from agents.workflows.webhooks.admin import Webhooks

__all__ = ["Secrets", "Webhooks", "runs", "schedules_of", "workflows"]
