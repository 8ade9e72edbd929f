"""A stand-in for the little of `zmq` that flopscope's client uses. It needs no threads."""

import sys
import time
import types
from socket import AF_UNIX, socket

from .link import FREE, REQUEST, SOCKET, Link

# How the client's msgpack for {"op": "free", ...} begins.
_FREE_PREFIX = b"\x83\xa2op\xa4free"


def connect() -> Link:
    """Waits for the meter, whose container starts at the same time."""
    while True:
        connection = socket(AF_UNIX)
        if connection.connect_ex(SOCKET) == 0:
            return Link(connection)
        connection.close()
        time.sleep(0.01)


class Socket:
    """Serves as zmq's Context too. It has no timeout: graderd owns every deadline."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._reply_due = False

    def send(self, request: bytes) -> None:
        self._reply_due = not request.startswith(_FREE_PREFIX)
        if self._reply_due:
            self._link.send(REQUEST, request)
        else:
            self._link.hold(FREE, request)

    def recv(self) -> bytes:
        return self._link.receive()[1] if self._reply_due else b""

    def _itself(self, *_: object, **__: object) -> "Socket":
        return self

    instance = socket = setsockopt = connect = close = _itself


def install(link: Link) -> None:
    """Makes `import zmq` give the stand-in."""
    module = types.ModuleType("zmq")
    again = type("Again", (Exception,), {})
    vars(module).update(Context=Socket(link), Again=again, REQ=0, SNDTIMEO=0, RCVTIMEO=0)
    sys.modules["zmq"] = module
