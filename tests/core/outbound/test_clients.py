"""Every request here goes to a loopback server that the test has started."""

import asyncio
import gzip
import socket
import ssl
import tracemalloc
import zlib
from datetime import datetime

import httpx2
import pytest
import uvicorn
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from core import outbound
from core.outbound import Refused, pool
from core.outbound.clients import MAX_REDIRECTS

SECRETS = {"Authorization": "Bearer hush", "X-Api-Key": "hush"}


async def get(url, *, allow_private=True, **options):
    async with outbound.client(allow_private=allow_private, **options) as client:
        return await client.get(url)


def answering(**response):
    async def answer(request):
        return web.Response(**response)

    return answer


def dripping(chunk, pause):
    async def answer(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(chunk)
            await asyncio.sleep(pause)

    return answer


@pytest.fixture
def every_name_is_loopback(monkeypatch):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))


async def test_requests_arrive_whole_and_clients_share_a_connection(serve):
    site = await serve()
    async with outbound.client(allow_private=True, headers=SECRETS) as client:
        response = await client.post(f"{site.url}/a%2Fb?q=%20é", content=b"body")
    assert response.text == (await get(site.url)).text == "hello"
    first, second = site.requests
    assert (first.raw_path, await first.read()) == ("/a%2Fb?q=%20%C3%A9", b"body")
    assert (first.headers["X-Api-Key"], second.headers.get("X-Api-Key")) == ("hush", None)
    assert site.connections == 1


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "[::ffff:127.0.0.1]", "127.1", "2130706433", "0x7f.1", "public.example"]
)
async def test_a_private_address_is_never_dialled(serve, every_name_is_loopback, host):
    site = await serve()
    with pytest.raises(Refused, match=r"private|cannot be sent"):  # aiohttp bars odd spellings
        await get(f"http://{host}:{site.port}", allow_private=False)
    assert site.connections == 0


async def test_a_connection_to_an_admins_address_is_not_lent_to_others(
    serve, every_name_is_loopback
):
    site = await serve()
    url = f"http://intranet.example:{site.port}"
    assert (await get(url)).text == "hello"
    with pytest.raises(Refused, match="private"):
        await get(url, allow_private=False)
    assert len(site.requests) == 1


async def test_the_address_that_is_dialled_is_checked_at_each_connection(
    serve, every_name_is_loopback, monkeypatch
):
    site = await serve(answering(status=307, headers={"Location": "/next", "Connection": "close"}))
    verdicts, asked = iter([True, False]), []
    monkeypatch.setattr(pool, "is_public", lambda ip: asked.append(ip) or next(verdicts))
    with pytest.raises(Refused, match="private"):
        await get(f"http://shifting.example:{site.port}", allow_private=False)
    assert (asked, site.connections) == (["127.0.0.1"] * 2, 1)


async def test_an_idle_connection_is_given_up_before_a_common_server_would(serve, monkeypatch):
    assert uvicorn.Config(None, log_config=None).timeout_keep_alive > pool.IDLE_SECONDS
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.05)
    site = await serve()
    await get(site.url)
    await asyncio.sleep(0.1)
    await get(site.url)
    assert site.connections == 2


async def test_a_proxy_in_the_environment_is_not_used(serve, monkeypatch):
    site, proxy = await serve(), await serve()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    await get(site.url)
    assert (site.connections, proxy.connections) == (1, 0)


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
async def test_a_redirect_to_another_port_is_not_followed(serve, status):
    other = await serve()
    site = await serve(answering(status=status, headers={"Location": other.url}))
    with pytest.raises(Refused, match="redirected"):
        await get(site.url, headers=SECRETS)
    assert other.connections == 0


@pytest.mark.parametrize("start", ["https://127.0.0.1", "http://other.example", "//other.example"])
async def test_nor_is_one_to_another_scheme_or_host(serve, every_name_is_loopback, start):
    site = await serve()
    site.answer = answering(status=307, headers={"Location": f"{start}:{site.port}/"})
    with pytest.raises(Refused, match="redirected"):
        await get(site.url, headers=SECRETS)
    assert (site.connections, len(site.requests)) == (1, 1)


async def test_redirects_within_an_origin_are_followed_a_few_times(serve):
    site = await serve(answering(status=307, headers={"Location": "/again"}))
    with pytest.raises(httpx2.TooManyRedirects):
        await get(site.url, headers=SECRETS)
    assert [each.headers["X-Api-Key"] for each in site.requests] == ["hush"] * (1 + MAX_REDIRECTS)


async def test_no_cookie_is_kept(serve, every_name_is_loopback):
    site = await serve(answering(headers={"Set-Cookie": "session=hush"}))
    for _ in range(2):
        await outbound.shared_client(allow_private=True).get(f"http://shop.example:{site.port}")
    assert "Cookie" not in site.requests[1].headers


async def slow_redirect(request):
    await asyncio.sleep(0.1)
    return web.Response(status=307, headers={"Location": "/again"})


@pytest.mark.parametrize(
    "answer",
    [lambda _: asyncio.Future(), dripping(b".", 0.01), slow_redirect],
    ids=["silence", "drip", "redirects"],
)
async def test_the_time_limit_covers_the_whole_request(serve, answer):
    site = await serve(answer)
    with pytest.raises(httpx2.TimeoutException, match="in time"):
        await get(site.url, timeout=0.25)


@pytest.mark.parametrize(
    ("encoding", "pack"), [("identity", bytes), ("gzip", gzip.compress), ("deflate", zlib.compress)]
)
async def test_the_size_limit_counts_decompressed_bytes(serve, encoding, pack):
    site = await serve(answering(body=pack(b"x" * 1000), headers={"Content-Encoding": encoding}))
    assert (await get(site.url, max_bytes=1000)).content == b"x" * 1000
    with pytest.raises(Refused, match="larger than 999 bytes"):
        await get(site.url, max_bytes=999)


async def test_an_endless_body_is_refused_and_hung_up_on(serve):
    site = await serve(dripping(bytes(10_000), 0))
    with pytest.raises(Refused, match="larger than"):
        await get(site.url, max_bytes=100_000)
    site.answer = answering(text="next")
    assert (await get(site.url)).text == "next"
    assert site.connections == 2


async def test_a_small_body_that_unpacks_hugely_is_never_unpacked_whole(serve):
    size = 64 * 2**20
    body = gzip.compress(bytes(size))
    site = await serve(answering(body=body, headers={"Content-Encoding": "gzip"}))
    tracemalloc.start()
    try:
        with pytest.raises(Refused, match="larger than"):
            await get(site.url, max_bytes=2**20)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < size / 4


@pytest.mark.parametrize(
    ("sent", "error"),
    [
        (b"", httpx2.ReadError),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", httpx2.ReadError),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n", httpx2.ReadError),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nplain text", httpx2.TransportError),
        (b"Not HTTP at all\r\n\r\n", httpx2.RemoteProtocolError),
    ],
)
async def test_a_broken_answer_is_an_error_that_names_no_address(serve, sent, error):
    async def answer(request):
        request.transport.write(sent)
        request.transport.close()
        return web.Response()

    site = await serve(answer)
    with pytest.raises(error) as raised:
        await get(site.url)
    assert "127.0.0.1" not in str(raised.value)


async def test_a_header_that_cannot_be_sent_is_not_quoted(serve):
    site = await serve()
    with pytest.raises(Refused, match="cannot be sent") as raised:
        await get(site.url, headers={"X-Api-Key": "hush\r\nX-Other: 1"})
    assert "hush" not in str(raised.value) and site.requests == []


@pytest.fixture
def self_signed(tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    certificate = x509.CertificateBuilder(
        name, name, key.public_key(), 1, datetime(2000, 1, 1), datetime(2200, 1, 1)
    ).sign(key, hashes.SHA256())
    pem, path = serialization.Encoding.PEM, tmp_path / "site.pem"
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(secret + certificate.public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context


async def test_an_untrusted_certificate_is_sent_nothing(serve, self_signed):
    site = await serve(ssl=self_signed)
    with pytest.raises(httpx2.ConnectError, match="certificate is not trusted"):
        await get(f"https://127.0.0.1:{site.port}", headers=SECRETS)
    assert site.requests == []


async def test_the_shared_client_serves_any_loop_and_a_loop_that_ends_leaves_no_pool(serve):
    site, before = await serve(), set(pool._pools)
    for _ in range(2):
        request = outbound.shared_client(allow_private=True).get(site.url)
        assert (await asyncio.to_thread(asyncio.run, request)).text == "hello"
    assert set(pool._pools) == before


async def test_a_trickle_is_read_whole_in_few_reads_and_its_connection_used_again(serve):
    words = [b"%d " % number for number in range(300)]

    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for word in words if request.path == "/" else ():
            await response.write(word)
            await asyncio.sleep(0.002)
        return response

    site = await serve(trickle)
    async with outbound.client(allow_private=True, rest_seconds=1) as client:
        async with client.stream("GET", site.url) as response:
            reads = [chunk async for chunk in response.aiter_raw()]
        await client.get(f"{site.url}/nothing")
    assert b"".join(reads) == b"".join(words)
    assert len(reads) < len(words) / 2 and site.connections == 1
