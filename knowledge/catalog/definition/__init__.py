"""What a catalog says, as frozen values. Nothing here imports Django."""

from knowledge.catalog.definition.catalog import (
    Catalog,
    Dataset,
    DefaultFilter,
    Edge,
    EmbeddingSpec,
    Route,
    SourceSpec,
)
from knowledge.catalog.definition.fields import Field, Kind

__all__ = [
    "Catalog",
    "Dataset",
    "DefaultFilter",
    "Edge",
    "EmbeddingSpec",
    "Field",
    "Kind",
    "Route",
    "SourceSpec",
]
