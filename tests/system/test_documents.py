"""Documents on the real server and the real workers."""

import hashlib
import http.client
import json
import socket

import httpx2
import psycopg
import pytest

from knowledge.readers import MAX_FILE_BYTES
from tests.support.product import Product, until

FORM = "multipart/form-data; boundary=x"


@pytest.mark.parametrize(
    ("path", "content_type", "length", "said"),
    [
        ("/documents", FORM, MAX_FILE_BYTES + (2 << 20), "200 MiB"),
        ("/conversations/1/attachments", FORM, MAX_FILE_BYTES + (2 << 20), "200 MiB"),
        ("/documents", "application/json", 5 << 20, "4,194,304 bytes"),
        ("/prompts", FORM, 5 << 20, "4,194,304 bytes"),
    ],
)
def test_only_an_upload_may_be_large(product, path, content_type, length, said):
    headers = f"Host: localhost\r\nContent-Type: {content_type}\r\nContent-Length: {length}"
    with socket.create_connection(("127.0.0.1", product.port), timeout=30) as connection:
        connection.sendall(f"POST /api/v1{path} HTTP/1.1\r\n{headers}\r\n\r\n".encode())
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert response.status == 413 and said in json.load(response)["error"]["message"]


def test_a_large_file_goes_up_and_comes_down_whole(product):
    content = b"".join(b"%08d" % number for number in range(1_000_000))
    form = {"data": {"scope": "/large"}, "files": {"file": ("numbers.bin", content)}}
    document = product.api("POST", "/documents", **form)
    assert document["checksum"] == hashlib.sha256(content).hexdigest()
    path = f"/documents/{document['id']}"
    headers = {"Accept": "application/octet-stream"}
    assert product.request("GET", f"{path}/file", headers=headers).content == content
    headers["Authorization"] = f"Bearer {product.token}"
    with httpx2.stream("GET", f"{product.url}/api/v1{path}/file", headers=headers, trust_env=False):
        pass  # a client that leaves in the middle
    assert product.request("GET", f"{path}/file").content == content
    product.api("DELETE", path)


@pytest.mark.full
@pytest.mark.timeout(400)
def test_a_worker_killed_in_the_middle_of_a_document_leaves_no_duplicate_and_no_gap():
    sections = [f"Part {number} is kept on shelf {number * 7}." for number in range(1500)]
    text = "".join(f"# Part {n}\n\n{section}\n\n" for n, section in enumerate(sections))
    with Product() as product:
        form = {"data": {"scope": "/parts"}, "files": {"file": ("parts.md", text.encode())}}
        path = f"/documents/{product.start().api('POST', '/documents', **form)['id']}"
        options = {"host": str(product.home.sockets_folder), "user": "agentconsole"}
        with psycopg.connect(**options, autocommit=True) as database:

            def column(query):
                return [row[0] for row in database.execute(query)]

            until(lambda: column("SELECT 1 FROM search_vector LIMIT 1"), 200)
            product.service("indexer").kill()
            chunks = column("SELECT id FROM knowledge_chunk ORDER BY position")
            assert len(column("SELECT 1 FROM search_vector")) < len(chunks)
            until(lambda: product.api("GET", path)["status"] == "ready", 180)
            assert column("SELECT chunk_id FROM search_vector ORDER BY 1") == chunks
            stored = column("SELECT text FROM knowledge_chunk ORDER BY position")
        assert [
            line for chunk in stored for line in chunk.splitlines() if "shelf" in line
        ] == sections
        assert product.api("GET", "/jobs")["results"][-1]["attempts"] == 2
