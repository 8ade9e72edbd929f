"""The estimator's end of the link, which the harness shares with all of the entry's threads.

A request and its reply are one turn. Threads take turns, and the garbage collector waits, since
a `__del__` may call flopscope. Signal handlers wait too: see signals.py. Whatever else breaks off
a turn leaves half a frame or an unread reply behind, so the next turn takes a new connection.
"""

import gc
import sys
import time
from _thread import RLock, _count
from collections import deque
from contextlib import suppress
from os import getpid
from socket import AF_UNIX, SHUT_RDWR, socket
from typing import Any

from .link import CONTROL, FREE, REQUEST, Link
from .places import SOCKET

_FORKED = (
    "flopscope cannot be used in a forked process: its arrays and its budget belong to the "
    "process that runs predict(). Use threads, or pass plain Python values to the child"
)
_NESTED = "flopscope cannot be used by a trace or profile function in the middle of an operation"


class Transport:
    """It has no timeout: graderd owns every deadline. It starts out paused."""

    def __init__(self) -> None:
        self.frees: deque[str] = deque()  # handles of dead arrays, which go out with the next request
        self.mended = False
        self._pid = getpid()
        self._sockets: list[socket] = []
        self._turn: Any = RLock()
        self._queue = RLock()
        self._unfinished = False
        while True:
            with suppress(FileNotFoundError, ConnectionRefusedError):
                self._connect()
                break
            self._sockets.pop().close()
            time.sleep(0.01)  # the meter's container starts at the same time
        self.pause()

    def forked(self) -> bool:
        return getpid() != self._pid

    def pause(self) -> None:
        """Keeps other threads' operations and the garbage collector out until resume()."""
        self._line_up()
        self._turn.acquire()
        self._collecting = gc.isenabled()
        gc.disable()

    def resume(self) -> None:
        if self._collecting:
            gc.enable()
        self._turn.release()

    def request(self, payload: bytes) -> bytes:
        if getpid() != self._pid:  # before any lock, whose holder a fork leaves behind
            raise RuntimeError(_FORKED)
        if _count():  # of other threads
            self._line_up()
        with self._turn:
            collecting = gc.isenabled()
            try:
                gc.disable()
                return self._exchange(REQUEST, payload)
            finally:
                if collecting:
                    gc.enable()

    def next_task(self, outcome: bytes) -> bytes:
        """Only for the harness, while paused."""
        return self._exchange(CONTROL, outcome)

    def _line_up(self) -> None:
        """A lock alone would let a busy thread take every turn."""
        if not self._turn._is_owned():
            with self._queue, self._turn:
                pass

    def _exchange(self, kind: int, payload: bytes) -> bytes:
        if self._unfinished:
            self._mend()
        self._unfinished = True
        link, frees = self.link, self.frees
        if frees:
            link.hold(FREE, " ".join([frees.popleft() for _ in range(len(frees))]).encode())
        link.send(kind, payload)
        reply = link.receive()[1]
        self._unfinished = False
        return reply

    def _mend(self) -> None:
        frame = sys._getframe(1)
        exchange = frame.f_code
        while caller := frame.f_back:
            if caller.f_code is exchange:
                raise RuntimeError(_NESTED)
            frame = caller
        self.mended = True
        self._connect()

    def _connect(self) -> None:
        """May be broken off anywhere. The meter moves on when its connection ends, if another waits."""
        new = socket(AF_UNIX)
        self._sockets.append(new)
        new.setblocking(True)  # whatever default the entry has set
        new.connect(SOCKET)
        for old in self._sockets[:-1]:
            with suppress(OSError):
                old.shutdown(SHUT_RDWR)  # a forked child may hold it open
            old.close()
        del self._sockets[:-1]
        self.link = Link(new)
