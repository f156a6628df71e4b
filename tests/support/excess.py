"""Input that is small to send and vast to take in, and a server whose answers never end."""

import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from itertools import chain, repeat
from urllib.parse import urlsplit
from zipfile import ZIP_DEFLATED, ZipFile

MIB = 1 << 20
_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\x03"
_LAST_BLOCK = b"\x03\0"


def aliases(levels=30, leaf="x"):
    """YAML that stands for 9 ** levels leaves. The last anchor is `top`."""
    lines = [f"a0: &a0 {leaf}"]
    lines += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, levels)]
    return "\n".join([*lines, f"top: &top [{', '.join([f'*a{levels - 1}'] * 9)}]", ""])


def merges(levels=40):
    """YAML whose result is tiny, though a loader would copy its one key 2 ** levels times."""
    lines = [f"m{n}: &m{n} {{<<: [*m{n - 1}, *m{n - 1}]}}" for n in range(1, levels + 1)]
    return "\n".join(["m0: &m0 {key: 1}", *lines, ""])


def many(item, count):
    return f"[{','.join([item] * count)}]"


def nested(depth):
    return "[" * depth + "]" * depth


def _deflated_mib():
    """A block that can be repeated, since it refers to nothing before it."""
    packer = zlib.compressobj(wbits=-15)
    return packer.compress(b" " * MIB) + packer.flush(zlib.Z_FULL_FLUSH)


def zip_of(members):
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def swollen_zip(name, *, says, onto=b""):
    """Its member `name` unpacks to 3 GiB of spaces, whatever size it `says`."""
    with ZipFile(file := BytesIO(), "w") as archive:
        if onto:
            with ZipFile(BytesIO(onto)) as sound:
                for other in set(sound.namelist()) - {name}:
                    archive.writestr(other, sound.read(other))
        archive.writestr(name, _deflated_mib() * 3072 + _LAST_BLOCK)
        member = archive.getinfo(name)
        member.compress_type, member.file_size = ZIP_DEFLATED, says
    return file.getvalue()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.close_connection = True
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        match urlsplit(self.path).path.split("/")[1]:
            case "gzip":
                self.send_header("Content-Encoding", "gzip")
                chunks = chain([_GZIP_HEADER], repeat(_deflated_mib() * 64))
            case "endless":
                chunks = repeat(b" " * MIB)
            case page:
                chunks = [self.server.pages[page].encode(), b""]
        self.end_headers()
        with suppress(ConnectionError):
            for chunk in chunks:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

    do_POST = do_GET

    def log_message(self, *line):
        pass


@contextmanager
def flooding_server():
    """/gzip and /endless go on until the client leaves. /NAME is `pages[NAME]`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url, server.pages = f"http://127.0.0.1:{server.server_port}", {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
