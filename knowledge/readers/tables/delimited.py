import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import chain, dropwhile, islice

from knowledge.readers.decoding import text_of
from knowledge.readers.limits import MAX_FILE_BYTES
from knowledge.readers.source import Source, Unreadable
from knowledge.readers.tables.table import NumberedRow

_SEPARATORS = "\t;,|"  # a tie goes to the first, since decimal commas are common
_NO_SEPARATOR = "\x1f"
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[;,\t]*(?=[\r\n])', re.IGNORECASE)
_CODE_FENCE = re.compile(r"\s*```\w*(?=[\r\n])(.*[\r\n])```", re.DOTALL)  # as copied from a chat
_SAMPLE_CHARS = 200_000

csv.field_size_limit(MAX_FILE_BYTES)


def rows(source: Source) -> Iterator[NumberedRow]:
    text = text_of(source)
    if fenced := _CODE_FENCE.fullmatch(text.rstrip()):
        text = fenced[1]
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], hint[1]
    else:
        separator = _separator_of(text[:_SAMPLE_CHARS], usual="\t" * (source.suffix == "tsv"))
    if separator == "\t" and not _is_well_quoted(text, separator):
        # Many programs write tabs between cells and give quotes no meaning.
        yield from enumerate((line.split("\t") for line in StringIO(text, newline=None)), 1)
        return
    # The added empty line comes back as an empty row, unless an open quote swallows it.
    lines = chain(StringIO(text, newline=None), ["\n"])
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    first_line, last_line, row = 0, 0, []
    for row in reader:
        first_line, last_line = last_line + 1, reader.line_num
        yield first_line, row
    if row:
        raise Unreadable(
            f"A quotation mark in the row on line {first_line} is never closed. "
            "Close it, or save the table again from a spreadsheet.",
            code="damaged",
        )


def _separator_of(sample: str, usual: str) -> str:
    """The one that splits the rows most evenly. csv.Sniffer is misled by titles and prose."""
    if usual and usual in sample:
        return usual
    return max(_NO_SEPARATOR + _SEPARATORS, key=lambda mark: _evenness(sample, mark))


def _evenness(sample: str, separator: str) -> float:
    reader = csv.reader(StringIO(sample, newline=None), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice(filter(any, reader), 200)]
    if not widths:
        return 1  # nothing but this mark
    below_title = list(dropwhile(lambda width: width == 1, widths))
    if not below_title:
        return 0
    has_title = len(below_title) < len(widths)
    if has_title and (len(below_title) == 1 or below_title.count(1) > len(below_title) / 3):
        return 0  # one column, in which this mark is punctuation
    split = Counter(width for width in below_title if width > 1)
    return (split.total() + max(split.values())) / len(widths)


def _is_well_quoted(text: str, separator: str) -> bool:
    try:
        for _ in csv.reader(StringIO(text, newline=None), delimiter=separator, strict=True):
            pass
    except csv.Error:
        return False
    return True
