"""The operations of a source. Each module here registers its own."""

from knowledge.catalog.operations import describing, querying, recording, sharing
from knowledge.catalog.operations.registry import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation", "describing", "querying", "recording", "sharing"]
