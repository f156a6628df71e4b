"""Reads REDIS_URL, which redis-py and Celery would each take in a way of their own."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

_SHAPE = (
    "REDIS_URL must look like rediss://user:password@host:6379/0, starting with redis, rediss or "
    "unix. Percent-encode any / ? or # in the password."
)


@dataclass(frozen=True, slots=True)
class RedisAddress:
    url: str = field(repr=False)  # for redis-py and Channels
    broker_url: str = field(repr=False)  # for Celery
    password: str = field(repr=False)


def parse_redis_address(url: str) -> RedisAddress:
    """No error repeats the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        is_socket = parts.scheme == "unix"
        is_server = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
    except ValueError:
        raise ImproperlyConfigured(_SHAPE) from None
    options = dict(parse_qsl(parts.query))
    database = options.get("db", "" if is_socket else parts.path.strip("/")) or "0"
    if not ((is_socket or is_server) and database.isdecimal()) or parts.fragment:
        raise ImproperlyConfigured(_SHAPE)
    user = unquote(parts.username or "") or options.get("username", "")
    password = unquote(parts.password or "") or options.get("password", "")
    # Celery takes a bare semicolon for the start of another server's address.
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user or password else ""
    tls = _tls_options(parts.scheme, options)
    if is_socket:
        broker_url = f"redis+socket://{login}{parts.path}?virtual_host={database}"
    else:
        host = parts.netloc.rpartition("@")[2]
        broker_url = f"{parts.scheme}://{login}{host}/{database}?{urlencode(tls)}"
    return RedisAddress(url, broker_url, password)


def _tls_options(scheme: str, options: dict[str, str]) -> dict[str, str]:
    given = {name: value for name, value in options.items() if name.startswith("ssl_")}
    if scheme != "rediss":
        if given:
            raise ImproperlyConfigured("REDIS_URL has ssl_ options, so it must start with rediss.")
        return {}
    for name in ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile"):
        if name in given and not Path(given[name]).is_file():
            raise ImproperlyConfigured(f"There is no file {given[name]}, the {name} of REDIS_URL.")
    # Given no option, Celery would accept any certificate.
    return {"ssl_cert_reqs": "required", **given}
