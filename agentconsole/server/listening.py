"""Closes a listening port so that each caller is either served or refused, and none is reset.

A proxy takes a refused request to another machine. One that it has sent, it cannot send again.
"""

import ctypes
import select
import socket
import struct
import sys
from contextlib import suppress

_SO_ATTACH_FILTER = 26
# Classic BPF, as (operation, jump if true, jump if false, operand).
_DROP_SYN = [
    (0x30, 0, 0, 13),  # load the TCP header's flags
    (0x45, 0, 1, 0x02),  # if SYN is set,
    (0x06, 0, 0, 0),  # drop the packet,
    (0x06, 0, 0, 0xFFFFFFFF),  # else keep all of it
]


def begin_no_more_handshakes(listener: socket.socket) -> None:
    """Those under way are completed. A new caller tries again in a second, and is refused then."""
    if sys.platform == "linux":
        code = b"".join(struct.pack("HBBI", *instruction) for instruction in _DROP_SYN)
        program = ctypes.create_string_buffer(code)
        with suppress(OSError):  # a sandbox may not allow it, which leaves a moment's race
            pointer = struct.pack("HP", len(_DROP_SYN), ctypes.addressof(program))
            listener.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER, pointer)


def has_callers_waiting(listener: socket.socket) -> bool:
    return bool(select.select([listener], [], [], 0)[0])
