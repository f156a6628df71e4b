from knowledge.chunking.blocks import Grid, Heading, Place, Prose
from knowledge.readers.source import Reading, Source
from knowledge.readers.tables import read_tables


def read(source: Source) -> Reading:
    for table in read_tables(source, as_shown=True):
        yield Place(sheet=table.sheet)
        yield Heading(1, table.sheet)
        if table.title:
            yield Heading(2, table.title[0])
            yield Prose("\n".join(table.title[1:]))
        yield Grid([table.header, *table.rows])
