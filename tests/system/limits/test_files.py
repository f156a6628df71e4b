"""Too much in a file."""

import resource
import struct
import subprocess
import zlib
from email.message import EmailMessage
from io import BytesIO
from uuid import uuid4

import pytest

from tests.support.excess import (
    MIB,
    aliases,
    many,
    merges,
    nested,
    swollen_zip,
    zip_of,
)
from tests.support.product import Product
from tests.system.limits.sending import (
    CPU_SECONDS,
    MARKS,
    MEMORY_BYTES,
    assert_refused,
    cases,
    settled,
)

pytestmark = MARKS


def skills(front_matter, count):
    return zip_of({f"s{n}/SKILL.md": f"---\n{front_matter}---\nText" for n in range(count)})


def workbook():
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["id"])
    book.save(file := BytesIO())
    return file.getvalue()


def swollen_workbook(says):
    return swollen_zip("xl/worksheets/sheet1.xml", says=says, onto=workbook())


def parquet(rows, text):
    import pyarrow.parquet

    indices = pyarrow.repeat(pyarrow.scalar(0, pyarrow.int32()), rows)
    column = pyarrow.DictionaryArray.from_arrays(indices, [text])
    pyarrow.parquet.write_table(pyarrow.table({"id": column}), file := BytesIO())
    return file.getvalue()


def picture(side):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    size = struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + size) + chunk(b"IDAT" + zlib.compress(b"\0" * 99))


SKILLS, CASES, ROWS = "/skill-files", "/suites/basics/cases", "/sources/ops/datasets/rows/rows"


@pytest.mark.parametrize(
    ("path", "name", "make", "status", "limit"),
    cases(
        skill=(SKILLS, "a.zip", lambda: swollen_zip("a/SKILL.md", says=3 << 30), 413, "1 MiB"),
        lying_skill=(SKILLS, "a.zip", lambda: swollen_zip("a/SKILL.md", says=9), 400, "damaged"),
        many_skills=(SKILLS, "a.zip", lambda: skills("a: 1\n", 501), 413, "500 skills"),
        merges_in_a_skill=(SKILLS, "a.zip", lambda: skills(merges(), 1), 413, "500,000 values"),
        aliases_in_each=(SKILLS, "a.zip", lambda: skills(aliases(5), 500), 413, "1 MiB"),
        long_cases=(CASES, "a.csv", lambda: b"a" * 21 * MIB, 413, "20 MiB"),
        many_cases=(CASES, "a.csv", lambda: b"input\n" + b"a\n" * 100_000, 413, "20,000 rows"),
        wide_cases=(CASES, "a.csv", lambda: b"ab," * 500_000 + b"\na", 413, "200 columns"),
        crowded_cases=(CASES, "a.json", lambda: many(nested(9), 10**6), 413, "2,500,000"),
        deep_cases=(CASES, "a.json", lambda: nested(10**6), 400, "nested too deep"),
        swollen_cases=(CASES, "a.xlsx", lambda: swollen_workbook(3 << 30), 400, "512 MiB"),
        lying_cases=(CASES, "a.xlsx", lambda: swollen_workbook(9), 400, "damaged"),
        swollen_rows=(ROWS, "a.xlsx", lambda: swollen_workbook(3 << 30), 400, "512 MiB"),
        many_rows=(ROWS, "a.parquet", lambda: parquet(5_000_000, "a"), 400, "1,000,000 rows"),
        long_rows=(ROWS, "a.parquet", lambda: parquet(10**6, "a" * 10**5), 400, "MiB of memory"),
    ),
)
def test_a_file_that_is_read_at_once(capped, path, name, make, status, limit):
    assert_refused(capped.request("POST", path, files={"file": (name, make())}), status, limit)


def test_a_picture(capped):
    conversation = capped.api("POST", "/conversations", {})["id"]
    files = {"file": ("a.png", picture(50_000))}
    answer = capped.request("POST", f"/conversations/{conversation}/attachments", files=files)
    assert_refused(answer, 413, "64 megapixels")


def swollen_letter(says):
    from docx import Document

    Document().save(file := BytesIO())
    return swollen_zip("word/document.xml", says=says, onto=file.getvalue())


def forwarded(times):
    message = EmailMessage()
    message.set_content("The first word.")
    return b"Subject: Fwd\nContent-Type: message/rfc822\n\n" * times + bytes(message)


@pytest.mark.parametrize(
    ("name", "make", "limit"),
    cases(
        swollen=("a.docx", lambda: swollen_letter(3 << 30), "512 MiB"),
        lying=("a.docx", lambda: swollen_letter(9), "MiB of memory"),
        mail_in_mail=("a.eml", lambda: forwarded(5000), "damaged"),
    ),
)
def test_a_document(capped, name, make, limit):
    form = {"data": {"scope": f"/{uuid4()}"}, "files": {"file": (name, make())}}
    document = settled(capped, f"/documents/{capped.api('POST', '/documents', **form)['id']}")
    assert document["status"] == "failed" and limit in document["error"]["message"]


@pytest.mark.parametrize(
    ("make", "limit"),
    cases(
        swollen=(lambda: swollen_zip("manifest.json", says=3 << 30), "4 MiB"),
        deep=(lambda: zip_of({"manifest.json": nested(10**6)}), "nested too deeply"),
    ),
)
def test_a_backup(tmp_path, make, limit):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    (file := tmp_path / "backup.zip").write_bytes(make())
    with Product() as empty:
        command = [empty.executable, "restore", file, "--new-master-key"]
        done = subprocess.run(
            command, env=empty.environment, preexec_fn=cap, capture_output=True, text=True
        )
    assert done.returncode == 1 and limit in done.stderr and "Traceback" not in done.stderr
