from knowledge.chunking.blocks import Prose
from knowledge.readers.decoding import text_of
from knowledge.readers.source import Reading, Source


def read(source: Source) -> Reading:
    yield Prose(text_of(source))
