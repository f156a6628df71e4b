"""An OpenID Connect provider on loopback, which signs in whomever a test names."""

import base64
import hashlib
import json
import secrets
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote_plus, urlencode, urlsplit

import jwt
import pytest

CLIENT_ID, CLIENT_SECRET = "console", "client+secret/5d21-long-enough-to-sign-with"


class Issuer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.grants = f"http://127.0.0.1:{self.server_port}", {}

    def approve(self, location, claims, id_token=None):
        """Where the browser is sent back to. `id_token` overrides claims in the ID token alone."""
        asked, code = dict(parse_qsl(urlsplit(location).query)), secrets.token_hex()
        self.grants[code] = asked, claims, id_token or {}
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = self.server.url
        if self.path == "/userinfo":
            return self.answer(self.server.grants[self.headers["Authorization"].split()[1]][1])
        if self.path != "/.well-known/openid-configuration":
            return self.answer({}, 404)
        paths = {f"{name}_endpoint": name for name in ("authorization", "token", "userinfo")}
        addresses = {key: f"{url}/{path}" for key, path in (paths | {"jwks_uri": "keys"}).items()}
        return self.answer({"issuer": url, **addresses})

    def do_POST(self):
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked, claims, overrides = self.server.grants[sent["code"]]
        client = base64.b64encode(f"{CLIENT_ID}:{quote_plus(CLIENT_SECRET)}".encode()).decode()
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        if (self.headers["Authorization"], proof.decode().rstrip("="), sent["redirect_uri"]) != (
            f"Basic {client}",
            asked["code_challenge"],
            asked["redirect_uri"],
        ):
            return self.answer({"error": "invalid_client"}, 401)
        usual = {"iss": self.server.url, "aud": CLIENT_ID, "exp": int(time.time()) + 60}
        id_token = jwt.encode({**usual, "sub": claims["sub"], **overrides}, CLIENT_SECRET)
        return self.answer({"access_token": sent["code"], "id_token": id_token})

    def answer(self, body, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer():
    with Issuer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
