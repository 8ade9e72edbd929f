"""Frames on the unix socket between the estimator and the meter."""

import os
import select
import socket
import struct

from .places import SANDBOXED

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
        # The two sides take turns. A batch task does not preempt the one that woke it, which
        # saves context switches and keeps the other side's turn out of its run-queue wait.
        if SANDBOXED:
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        self._write = connection.sendall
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


class MeterLink(Link):
    """Follows the estimator to a new connection, which it makes before it gives up a muddled one."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener
        self._connection = listener.accept()[0]
        super().__init__(self._connection)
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

    def has_frame(self) -> bool:
        """Whether the estimator has ended its turn."""
        return bool(select.select([self._connection], [], [], 0)[0])

    def _follow(self) -> None:
        try:
            connection = self._listener.accept()[0]
        except BlockingIOError:
            raise EOFError from None
        self._connection.close()
        self._connection = connection
        super().__init__(connection)
