from knowledge.catalog.models.grant import Grant
from knowledge.catalog.models.source import Source, SourceVersion

__all__ = [
    "Grant",
    "Source",
    "SourceVersion",
]
