from knowledge.chunking.blocks import Code
from knowledge.readers.decoding import text_of
from knowledge.readers.source import Reading, Source


def read(source: Source) -> Reading:
    yield Code(text_of(source))
