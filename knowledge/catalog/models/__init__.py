from knowledge.catalog.models.derived import Chart, DerivedDataset
from knowledge.catalog.models.grant import Grant
from knowledge.catalog.models.publication import Publication, PublicationStatus
from knowledge.catalog.models.query import KeptResult, LoggedQuery
from knowledge.catalog.models.source import Source, SourceVersion
from knowledge.catalog.models.vector import TextVector
from knowledge.catalog.models.write import RecordWrite

__all__ = [
    "Chart",
    "DerivedDataset",
    "Grant",
    "KeptResult",
    "LoggedQuery",
    "Publication",
    "PublicationStatus",
    "RecordWrite",
    "Source",
    "SourceVersion",
    "TextVector",
]
