from knowledge.catalog.models.grant import Grant
from knowledge.catalog.models.query import KeptResult, LoggedQuery
from knowledge.catalog.models.source import Source, SourceVersion
from knowledge.catalog.models.vector import TextVector
from knowledge.catalog.models.write import RecordWrite

__all__ = [
    "Grant",
    "KeptResult",
    "LoggedQuery",
    "RecordWrite",
    "Source",
    "SourceVersion",
    "TextVector",
]
