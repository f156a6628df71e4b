"""Lays a document's blocks out as text, and cuts that into chunks. Nothing here needs Django."""

from knowledge.chunking.cutting import Piece, cut, embedded_text
from knowledge.chunking.layout import lay_out
from knowledge.chunking.policy import ChunkingPolicy
from knowledge.chunking.window import Window

__all__ = ["ChunkingPolicy", "Piece", "Window", "cut", "embedded_text", "lay_out"]
