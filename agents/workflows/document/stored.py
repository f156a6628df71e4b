"""A saved workflow as a document again."""

import json
from hashlib import sha256
from typing import Any

from agents.workflows.models.workflow import Workflow
from core.parsing import parse_yaml
from core.yaml_writing import to_yaml


def document_of(workflow: Workflow) -> dict[str, Any]:
    return heading_of(workflow) | workflow.latest.definition


def heading_of(workflow: Workflow) -> dict[str, Any]:
    organization = workflow.organization.name if workflow.organization else None
    keys = {"name": workflow.name, "description": workflow.description}
    return {key: value for key, value in (keys | {"organization": organization}).items() if value}


def source_of(workflow: Workflow) -> str:
    """As it was written, unless that no longer holds, as when its organization was renamed."""
    source, heading = workflow.latest.source, heading_of(workflow)
    written = {"name": workflow.name} | parse_yaml(source.encode())
    keys = ("name", "description", "organization")
    holds = all((written.get(key) or None) == heading.get(key) for key in keys)
    return source if holds else to_yaml(document_of(workflow))


def tag_of(workflow: Workflow) -> str:
    return f"{origin_of(workflow)}-{_digest(document_of(workflow))}"


def origin_of(workflow: Workflow) -> str:
    """Tells it from a workflow of the same name in another installation."""
    return _digest([workflow.id, workflow.created_at.timestamp()])[:8]


def _digest(value: Any) -> str:
    return sha256(json.dumps(value).encode()).hexdigest()[:16]
