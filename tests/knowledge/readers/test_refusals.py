import random
import struct
from io import BytesIO
from zipfile import ZipFile

import pytest

from knowledge.chunking import ChunkingPolicy, Window
from knowledge.readers import MAX_FILE_BYTES, Unreadable, prepare
from knowledge.readers.limits import MAX_UNPACKED_BYTES

NOISE = random.Random(1).randbytes(4000)


def compound(stream):
    return bytes.fromhex("d0cf11e0a1b11ae1") + bytes(1016) + f"{stream}\0".encode("utf-16-le")


def zipped(name):
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr(name, "<broken")
    return file.getvalue()


CASES = [
    ("a.pdf", b"", "empty", "empty"),
    ("a.txt", b" \r\n\t\n", "empty", "empty"),
    ("a.csv", b",,\n,,\n", "empty", "empty"),
    ("a.html", b"<script>draw()</script>", "empty", "empty"),
    ("a.doc", compound("WordDocument"), "unsupported_type", ".docx"),
    ("old.docx", compound("WordDocument"), "unsupported_type", ".docx"),
    ("a.png", NOISE, "unsupported_type", "OCR"),
    ("a.zip", zipped("a.txt"), "unsupported_type", "Unpack"),
    ("a.xyz", NOISE, "unsupported_type", ".xyz"),
    ("a.txt", NOISE, "unknown_encoding", "UTF-8"),
    ("nameless", bytes(500), "empty", "empty"),
    ("a.docx", zipped("word/document.xml"), "damaged", "save it again"),
    ("a.docx", zipped("word/document.xml")[:40], "damaged", "save it again"),
    *((f"a.{kind}", NOISE, "damaged", "damaged") for kind in ("pdf", "pptx", "xlsx", "eml")),
    *(
        (f"a.{kind}", compound("EncryptedPackage"), "password_protected", "password")
        for kind in ("docx", "xlsx", "pptx")
    ),
]


@pytest.mark.parametrize(("name", "content", "code", "advice"), CASES, ids=range(len(CASES)))
def test_a_refusal_says_why_and_what_to_do(refusal, name, content, code, advice):
    error = refusal(name, content)
    assert error.code == code and advice in error.message


def test_a_file_that_unpacks_to_too_much_is_refused_unopened(refusal):
    archive = bytearray(zipped("word/document.xml"))
    struct.pack_into("<I", archive, archive.index(b"PK\x01\x02") + 24, MAX_UNPACKED_BYTES + 1)
    assert "unpacks to more than 512 MiB" in refusal("a.docx", bytes(archive)).message


def test_a_file_that_is_too_large_is_refused_unopened(tmp_path):
    with (path := tmp_path / "large").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(Unreadable, match="larger than 200 MiB"):
        prepare(path, "a.txt", ChunkingPolicy(), Window(256))
