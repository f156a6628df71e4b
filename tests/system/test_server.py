"""The web server's own limits, which hold ahead of every route."""

import http.client
import json
import socket

import httpx2
import pytest
from django.conf import settings

LIMIT = settings.MAX_BODY_BYTES


def answer_to_unfinished_request(product, header, body=b""):
    with socket.create_connection(("127.0.0.1", product.port), timeout=30) as connection:
        start = f"POST /api/v1/prompts HTTP/1.1\r\nHost: localhost\r\n{header}\r\n\r\n"
        connection.sendall(start.encode() + body)
        response = http.client.HTTPResponse(connection)
        response.begin()
        return response.status, json.load(response)["error"]


@pytest.mark.parametrize("expect", ["", "\r\nExpect: 100-continue"])
def test_a_body_declared_too_large_is_refused_before_it_is_sent(product, expect):
    status, error = answer_to_unfinished_request(product, f"Content-Length: {LIMIT + 1}{expect}")
    assert (status, error["code"]) == (413, "too_large")
    assert f"{LIMIT:,} bytes" in error["message"]


def test_a_chunked_body_is_refused_once_it_passes_the_limit(product):
    chunk = b"%x\r\n%s\r\n" % (LIMIT + 1, b" " * (LIMIT + 1))
    status, error = answer_to_unfinished_request(product, "Transfer-Encoding: chunked", chunk)
    assert (status, error["code"]) == (413, "too_large")


def test_a_client_that_sends_everything_before_it_reads_still_gets_the_refusal(product):
    connection = http.client.HTTPConnection("127.0.0.1", product.port)
    connection.request("POST", "/v1/chat/completions", b" " * (5 * LIMIT))
    assert connection.getresponse().status == 413
    connection.close()


def test_a_body_of_exactly_the_limit_is_taken(product):
    body = b'{"name": "at-the-limit"}'.ljust(LIMIT)
    headers = {"Content-Type": "application/json"}
    made = product.api("POST", "/organizations", content=body, headers=headers)
    assert made["name"] == "at-the-limit"


def test_sign_in_links_stay_out_of_the_output(product):
    link = product.command("signin", "admin", "--url", product.url)
    assert httpx2.get(link, trust_env=False).status_code < 400
    assert link.removeprefix(product.url) not in product.output


def test_a_chunked_body_is_read_like_any_other(product):
    chunks = iter([b'{"name": ', b'"sent-in-chunks"}'])
    headers = {"Content-Type": "application/json"}
    made = product.api("POST", "/organizations", content=chunks, headers=headers)
    assert made["name"] == "sent-in-chunks"


def test_the_refusal_has_openais_shape_at_its_door(product):
    url, body = f"{product.url}/v1/chat/completions", b" " * (LIMIT + 1)
    error = httpx2.post(url, content=body, trust_env=False).json()["error"]
    assert (error["type"], error["code"]) == ("invalid_request_error", "too_large")
