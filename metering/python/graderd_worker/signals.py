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

from .stack import is_ours, is_standard

T = TypeVar("T")
Handler = Callable[[int, FrameType | None], object]

_native: Any = sys.modules["_signal"]
_set_handler, _get_handler, _set_timer = _native.signal, _native.getsignal, _native.setitimer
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
    # Gates within gates would slow each other, until a fast timer overflowed the stack.
    _deciding = False
    _missed: ClassVar[set[int]] = set()

    def __init__(self, handler: Handler) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> object:
        if not _listening:
            return None
        if _Gate._deciding:
            self._missed.add(number)
            return None
        try:
            _Gate._deciding = True
            action = self._decide(number, frame)
            self._missed.discard(number)  # the kernel merges those too
        finally:
            _Gate._deciding = False
        while self._missed:
            interrupt_main(self._missed.pop())
        return action and action()

    def _decide(self, number: int, frame: FrameType | None) -> Callable[[], object] | None:
        outermost, in_this_file, caller = None, False, frame
        while caller and (is_ours(caller) or is_standard(caller)):
            if is_ours(caller) or caller.f_code is _FINALIZER:
                outermost = caller
                in_this_file |= caller.f_globals is globals()
            caller = caller.f_back
        if outermost is None:
            return partial(self.handler, number, frame)
        if caller is None:  # none of the entry's code is running
            return None
        if in_this_file or outermost.f_code is _FINALIZER:
            return partial(_Again, interrupt_main, number)
        delivery = outermost.f_trace
        if not isinstance(delivery, _Delivery):
            delivery = _Delivery(outermost)
        delivery.due[number] = self.handler
        return None


class _Again(partial[None]):
    """Repeats a signal when Python discards the gate's result. Any sooner, it would land in the gate."""

    __del__ = partial.__call__


class _Delivery:
    """A trace function that runs handlers as its frame returns, so that the frame raises what they do."""

    def __init__(self, frame: FrameType) -> None:
        self.due: dict[int, Handler] = {}
        self._displaced = sys.gettrace()
        frame.f_trace, frame.f_trace_lines = self, False
        sys.settrace(lambda *_: None)

    def __call__(self, frame: FrameType, event: str, _: object) -> Any:
        if event == "return":
            frame.f_trace = None
            sys.settrace(self._displaced)
            self._run(frame.f_back)

    def _run(self, frame: FrameType | None) -> None:
        if self.due:
            number = min(self.due)
            try:
                sys.call_tracing(self.due.pop(number), (number, frame))  # its own operations need tracing
            finally:
                self._run(frame)
