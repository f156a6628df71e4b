"""An authenticator app that shares no code with the product."""

import hmac
import time
from base64 import b32decode


def code_for(key, moment=None):
    mac = hmac.digest(b32decode(key), (int(moment or time.time()) // 30).to_bytes(8), "sha1")
    number = int.from_bytes(mac[mac[-1] & 15 :][:4]) & 0x7FFFFFFF
    return f"{number % 10**6:06}"
