"""Keeps a process that handles generated addresses from looking up or reaching any of them.

A fence is never taken down, since a thread may outlive its test. So use a process of its own.
"""

import _socket
import asyncio
import errno
import os
import runpy
import socket
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from psycopg import generators
from psycopg.conninfo import conninfo_to_dict

LOOPBACK = "127.0.0.1"
REFUSAL = "Outside the fence"
READER = [sys.executable, "-P", "-m", "knowledge.readers.child"]
FENCED_READER = [sys.executable, "-P", str(Path(__file__).resolve())]


def put_up_fence(sockets_folder=None, urls=()):
    """Leaves open the Unix sockets in that folder, and the loopback ports of those URLs."""
    # uvloop would look up and connect in C.
    assert type(asyncio.get_event_loop_policy()) is asyncio.DefaultEventLoopPolicy
    sys.modules["uvloop"] = None
    _fence_names()
    _fence_sockets(sockets_folder, {(LOOPBACK, urlsplit(url).port) for url in urls})
    _fence_libpq(sockets_folder)
    _fence_programs()


def _refuse(*arguments, **options):
    raise PermissionError(errno.EACCES, REFUSAL)


def _fence_names():
    look_up = _socket.getaddrinfo

    def getaddrinfo(host, *others):
        if host not in (LOOPBACK, LOOPBACK.encode()):
            raise socket.gaierror(socket.EAI_NONAME, REFUSAL)
        return look_up(host, *others)

    _socket.getaddrinfo = getaddrinfo  # which socket.getaddrinfo calls, whoever has imported it
    for name in ("gethostbyname", "gethostbyname_ex", "gethostbyaddr", "getnameinfo"):
        setattr(socket, name, _refuse)


def _fence_sockets(folder, ports):
    def fenced(method):
        def call(self, *arguments):
            address = arguments[-1]
            is_ours = Path(address).parent == folder if type(address) is str else address in ports
            if not is_ours:
                raise ConnectionRefusedError(errno.ECONNREFUSED, REFUSAL)
            return method(self, *arguments)

        return call

    def sendmsg(self, buffers, ancillary=(), flags=0):  # which otherwise takes an address too
        return _socket.socket.sendmsg(self, buffers, ancillary, flags)

    for name in ("connect", "connect_ex", "sendto"):
        setattr(socket.socket, name, fenced(getattr(_socket.socket, name)))
    socket.socket.sendmsg = sendmsg


def _fence_libpq(folder):
    """libpq opens its own sockets. Every connection of psycopg's starts in this function."""
    start = generators.connect_start

    def connect_start(conninfo):
        given = conninfo_to_dict(conninfo)
        if Path(given.get("host", "")) != folder or given.keys() & {"hostaddr", "service"}:
            raise psycopg.OperationalError(REFUSAL)
        return start(conninfo)

    generators.connect_start = connect_start


def _fence_programs():
    """The file reader is the one program that may start, and does so behind a fence of its own."""
    start = subprocess.Popen.__init__

    def init(self, args, *others, **options):
        if args[: len(READER)] != READER:
            _refuse()
        start(self, FENCED_READER + args[len(READER) :], *others, **options)

    subprocess.Popen.__init__ = init
    for name in ("execv", "execve", "fork", "forkpty", "posix_spawn", "posix_spawnp", "system"):
        setattr(os, name, _refuse)


if __name__ == "__main__":
    put_up_fence()
    runpy.run_module(READER[-1], run_name="__main__")
