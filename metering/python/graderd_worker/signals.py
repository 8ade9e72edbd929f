"""Lets the entry's signal handlers run in the entry's own code only.

flopscope's client cannot stand an exception at any point: it would lose an array, swallow the
exception or turn it into another. So a signal that arrives in an operation is handled as that
returns, as it is for a function in C. One that arrives in the harness's code is dropped.

The stack says where a signal has arrived, so an operation pays nothing until one does.
A signal mask would not do: another thread would take the signal, and the handler run all the same.
"""

import signal
import sys
import weakref
from _thread import interrupt_main
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any, ClassVar, TypeVar

from .places import OURS, STANDARD

T = TypeVar("T")
Handler = Callable[[int, FrameType | None], object]

_native: Any = sys.modules["_signal"]
_set_handler, _get_handler, _set_timer = _native.signal, _native.getsignal, _native.setitimer
_NOT_THE_ENTRYS = (OURS, *STANDARD)
_TIMERS = (signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF)
# This frees the client's arrays, and Python discards what it raises.
_FINALIZER = weakref.finalize.__call__.__code__

_listening = False


def install() -> None:
    def set_handler(number: int, handler: Any) -> object:
        return _unwrap(_set_handler(number, _Gate(handler) if callable(handler) else handler))

    _native.signal = set_handler
    _native.getsignal = lambda number: _unwrap(_get_handler(number))
    set_handler(signal.SIGINT, _get_handler(signal.SIGINT))


def call(function: Callable[..., T], *args: object) -> T:
    """Calls the entry's code. Its handlers outlast the call; its timers and trace functions do not."""
    global _listening
    try:
        _listening = True
        return function(*args)
    finally:
        _listening = False
        try:
            sys.setprofile(None)  # which may raise one last time
        finally:
            sys.settrace(None)
            for timer in _TIMERS:
                _set_timer(timer, 0)


def _unwrap(handler: object) -> object:
    return handler.handler if isinstance(handler, _Gate) else handler


class _Gate:
    # Under a fast timer, gates within gates could overflow the stack.
    _deciding = False
    _missed: ClassVar[set[int]] = set()

    def __init__(self, handler: Handler) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        if not _listening:
            return
        if _Gate._deciding:
            self._missed.add(number)
            return
        try:
            _Gate._deciding = True
            now = self._decide(number, frame)
            self._missed.discard(number)  # the kernel merges those too
        finally:
            _Gate._deciding = False
        while self._missed:
            interrupt_main(self._missed.pop())  # type: ignore[arg-type]  # any number will do
        if now:
            self.handler(number, frame)

    def _decide(self, number: int, frame: FrameType | None) -> bool:
        """Returns whether the handler can run now. If not, it is put off or dropped."""
        operation = None
        while frame and (file := frame.f_code.co_filename).startswith(_NOT_THE_ENTRYS):
            if file.startswith(OURS) or frame.f_code is _FINALIZER:
                operation = frame
            frame = frame.f_back
        if operation and frame:  # or else none of the entry's code is waiting for it
            delivery = operation.f_trace
            if not isinstance(delivery, _Delivery):
                delivery = _Delivery(operation)
            delivery.due[number] = self.handler
        return operation is None


class _Delivery:
    """A trace function that runs handlers as its frame returns, so that the frame raises what they do."""

    def __init__(self, frame: FrameType) -> None:
        self.due: dict[int, Handler] = {}
        self._displaced = sys.gettrace()
        frame.f_trace, frame.f_trace_lines = self, False
        sys.settrace(lambda *_: None)

    def __call__(self, frame: FrameType, event: str, _: object) -> Any:
        if event != "return":
            return
        sys.settrace(self._displaced)
        repeats = []
        while self.due and frame.f_code is _FINALIZER:
            repeats.append(_Repeat(interrupt_main, self.due.popitem()[0]))
        self._run(frame.f_back)
        frame.f_trace = None

    def _run(self, frame: FrameType | None) -> None:
        if self.due:
            number, handler = self.due.popitem()
            try:
                sys.call_tracing(handler, (number, frame))  # its own operations need tracing
            finally:
                self._run(frame)


class _Repeat(partial[None]):
    """Repeats a signal once the frame that holds this has ended. Any sooner, it would land in that frame."""

    __del__ = partial.__call__
