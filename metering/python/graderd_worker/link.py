"""Frames on the unix socket between the estimator and the meter."""

import select
import socket
import struct

REQUEST = 0  # a flopscope request or its reply
FREE = 1  # the handles of arrays to release, with spaces between; it gets no reply
CONTROL = 2  # JSON: a task for the harness, or its outcome

HEADER = struct.Struct("<BQ")
_HEADER_SIZE = HEADER.size
LARGEST_ARRAY = 4 << 30
_LARGEST = {REQUEST: LARGEST_ARRAY + (1 << 20), FREE: 256 << 20, CONTROL: 1 << 20}
_WORTH_A_SECOND_WRITE = 1 << 16


class BrokenProtocolError(Exception):
    """The other side sent what it must not."""


class Link:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._write = connection, connection.sendall
        self._read = open(connection.fileno(), "rb", 1 << 16, closefd=False).read  # noqa: SIM115
        self._held = b""

    def hold(self, kind: int, payload: bytes) -> None:
        """Keeps a frame back, to go out with the next one."""
        self._held += HEADER.pack(kind, len(payload)) + payload

    def send(self, kind: int, payload: bytes) -> None:
        start, self._held = self._held + HEADER.pack(kind, len(payload)), b""
        if len(payload) < _WORTH_A_SECOND_WRITE:
            self._write(start + payload)
        else:
            self._write(start)
            self._write(payload)

    def receive(self) -> tuple[int, bytes]:
        try:
            kind, size = HEADER.unpack(self._read(_HEADER_SIZE))
        except struct.error:
            raise EOFError from None
        if size > _LARGEST.get(kind, -1):
            raise BrokenProtocolError(f"a frame of kind {kind} and {size} bytes")
        payload = self._read(size)
        if len(payload) < size:
            raise EOFError
        return kind, payload

    def has_frame(self) -> bool:
        """Whether the other side has ended its turn."""
        return bool(select.select([self._connection], [], [], 0)[0])


class MeterLink(Link):
    """Follows the estimator to a new connection, which it makes before it gives up a muddled one."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        super().__init__(listener.accept()[0])
        listener.setblocking(False)

    def send(self, kind: int, payload: bytes) -> None:
        try:  # noqa: SIM105 (suppress would cost a microsecond each time)
            Link.send(self, kind, payload)
        except ConnectionError:  # receive() finds out what became of the estimator
            pass

    def receive(self) -> tuple[int, bytes]:
        while True:
            try:
                return Link.receive(self)
            except (EOFError, ConnectionError):
                self._follow()

    def _follow(self) -> None:
        try:
            connection = self._listener.accept()[0]
        except BlockingIOError:
            raise EOFError from None
        old = self._connection
        super().__init__(connection)
        old.close()  # last, as a signal's handler may ask has_frame()
