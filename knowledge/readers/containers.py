"""Looks inside the two containers of Office files before a library unpacks them."""

from io import BytesIO
from zipfile import ZipFile

from knowledge.readers.limits import MAX_UNPACKED_BYTES
from knowledge.readers.source import locked, too_large

_ZIP = b"PK\x03\x04"
_COMPOUND = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # Office before 2007, and any that is encrypted
_SUFFIX_BY_FOLDER = {"word": "docx", "ppt": "pptx", "xl": "xlsx"}
_SUFFIX_BY_STREAM = {
    "__properties_version1.0": "msg",
    "WordDocument": "doc",
    "PowerPoint Document": "ppt",
    "Workbook": "xls",
}


def suffix_by_content(data: bytes) -> str | None:
    """For files that prove what they are. Refuses one that is locked or unpacks to too much."""
    if data.startswith(b"%PDF-"):
        return "pdf"
    if data.startswith(b"{\\rtf"):
        return "rtf"
    if data.startswith(_ZIP):
        return _zipped_suffix(data)
    if data.startswith(_COMPOUND):
        if _has_stream(data, "EncryptedPackage"):
            raise locked()
        found = (suffix for name, suffix in _SUFFIX_BY_STREAM.items() if _has_stream(data, name))
        return next(found, None)
    return None


def _has_stream(data: bytes, name: str) -> bool:
    return f"{name}\0".encode("utf-16-le") in data


def _zipped_suffix(data: bytes) -> str | None:
    members = ZipFile(BytesIO(data)).infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise too_large(f"The file unpacks to more than {MAX_UNPACKED_BYTES >> 20} MiB")
    if any(member.flag_bits & 1 for member in members):
        raise locked()
    folders = {member.filename.partition("/")[0] for member in members}
    return next((suffix for name, suffix in _SUFFIX_BY_FOLDER.items() if name in folders), None)
