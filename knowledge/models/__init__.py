from knowledge.models.chunk import Chunk
from knowledge.models.document import Document, Original, Status, Version
from knowledge.models.folder import Folder, FolderReader, reach_of

__all__ = [
    "Chunk",
    "Document",
    "Folder",
    "FolderReader",
    "Original",
    "Status",
    "Version",
    "reach_of",
]
