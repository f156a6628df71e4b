"""A format is a module with `read(source) -> Reading`, and a line in FORMATS."""

from dataclasses import dataclass
from importlib import import_module

from knowledge.readers.containers import suffix_by_content
from knowledge.readers.source import Reading, Source, Unreadable, blaming_the_file


@dataclass(frozen=True)
class Format:
    module: str  # imported on first use, with its library
    label: str
    suffixes: str


_CODE = """
    asm astro awk bash bat c cc cfg cjs clj cmake cmd cob conf cpp cs css cxx dart diff dockerfile
    el elm erl ex exs f f90 fish fs go gql gradle graphql groovy h hcl hh hpp hs ini java jl js jsx
    kt kts less lisp lua m mjs mk ml mm nim nix pas patch php pl pm properties proto ps1 py pyi r
    rb rs sass scala scss sh sol sql svelte swift tcl tf toml ts tsx v vb vba vbs vue xml xsd xsl
    yaml yml zig zsh
"""
FORMATS = [
    Format("pdf", "PDF", "pdf"),
    Format("word", "Word document", "docx docm dotx dotm"),
    Format("slides", "PowerPoint presentation", "pptx pptm ppsx potx"),
    Format("sheets", "spreadsheet", "xlsx xlsm xltx xlsb xls ods csv tsv tab"),
    Format("html", "web page", "html htm xhtml"),
    Format("markdown", "Markdown", "md markdown mdx"),
    Format("text", "text", "txt text log rst adoc org tex srt vtt"),
    Format("json", "JSON", "json jsonl ndjson geojson ipynb"),
    Format("code", "source code", _CODE),
    Format("mail", "e-mail", "eml"),
]
_BY_SUFFIX = {suffix: known for known in FORMATS for suffix in known.suffixes.split()}
_ADVICE = {
    "doc dot rtf odt pages": "Save it as .docx or PDF, and upload that.",
    "ppt pps odp key": "Save it as .pptx or PDF, and upload that.",
    "numbers": "Export it as .xlsx, and upload that.",
    "msg mbox pst": "Save each message as .eml, and upload those.",
    "zip 7z rar tar gz tgz": "Unpack it, and upload the files inside.",
    "png jpg jpeg gif tif tiff bmp webp heic": "Run OCR on the picture, and upload the result.",
}
_USUAL_ADVICE = "Save it as PDF, Word, Excel or HTML. If it is plain text, end its name in .txt."


def read(source: Source) -> Reading:
    if not source.data:
        raise Unreadable("The file is empty. Check that it was saved whole.", code="empty")
    with blaming_the_file("kind of file"):
        suffix = suffix_by_content(source.data) or source.suffix or "txt"
    if suffix not in _BY_SUFFIX:
        advice = (advice for suffixes, advice in _ADVICE.items() if suffix in suffixes.split())
        raise Unreadable(
            f"The file type .{suffix} is not supported. {next(advice, _USUAL_ADVICE)}",
            code="unsupported_type",
        )
    reader = import_module(f"{__name__}.{_BY_SUFFIX[suffix].module}")
    with blaming_the_file(_BY_SUFFIX[suffix].label):
        yield from reader.read(source)
