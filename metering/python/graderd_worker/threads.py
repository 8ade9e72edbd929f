"""What an entry's threads mean for its residual time, and for its next MLP."""

import _thread
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter_ns, process_time_ns, thread_time_ns
from traceback import walk_stack
from typing import Any

from . import client
from .places import STANDARD


def busy() -> set[int]:
    """The other threads that run the entry's code or flopscope's, or have a time set for that.

    A pool's idle threads have only the standard library on their stacks.
    """
    stacks = sys._current_frames()
    del stacks[_thread.get_ident()]
    running = {
        ident
        for ident, top in stacks.items()
        for frame, _ in walk_stack(top)
        if not frame.f_code.co_filename.startswith(STANDARD)
    }
    timers = (t for t in threading.enumerate() if isinstance(t, threading.Timer) and not t.finished.is_set())
    return running | {timer.ident for timer in timers if timer.ident}


class Stopwatch:
    """Measures the residual time that a call would have had, had its threads run one after another.

    The client books all the time in which any thread is in an operation as its own, although the
    others run Python meanwhile. CPU time outside operations shows that work. It is measured from
    the entry's first thread on, so that an entry without threads pays nothing.
    """

    def __init__(self) -> None:
        self._threaded = False
        self.start()
        stock = _thread.start_new_thread

        def start_thread(*args: Any) -> int:
            ident = stock(*args)
            if not self._threaded:
                self._threaded = True
                self._before = perf_counter_ns() - self._wall - (client.dispatch_ns() - self._dispatch)
                self._cpu = process_time_ns()
                client.replace_span(self._span)
            return ident

        vars(_thread)["start_new_thread"] = vars(threading)["_start_new_thread"] = start_thread

    def start(self) -> None:
        self._wall, self._dispatch, self._cpu = perf_counter_ns(), client.dispatch_ns(), process_time_ns()
        self._before = 0
        self._in_operations: dict[int, int] = {}  # CPU time, by thread

    def residual(self) -> float:
        """Is 0 unless several threads used flopscope: for one, the client's figure is the official one."""
        if len(self._in_operations) < 2:
            return 0.0
        return (self._before + process_time_ns() - self._cpu - sum(self._in_operations.values())) / 1e9

    @contextmanager
    def _span(self) -> Iterator[None]:
        """Spans nest. Each sets the totals from what they were at its start, so nothing counts twice."""
        wall, dispatch = perf_counter_ns(), client.dispatch_ns()
        cpu, thread, totals = thread_time_ns(), _thread.get_ident(), self._in_operations
        earlier = totals.get(thread, 0)
        try:
            yield
        finally:
            # One that has waited since an earlier call counts from this call's start.
            wall, dispatch = max(wall, self._wall), max(dispatch, self._dispatch)
            totals[thread] = earlier + thread_time_ns() - cpu
            client.raise_dispatch_ns(dispatch + perf_counter_ns() - wall)
