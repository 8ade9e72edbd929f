"""How the two sides share their cores. In the sandbox, graderd has confined them already."""

import os
from contextlib import suppress
from functools import cache

from .places import SANDBOXED

_CAN_CHOOSE = hasattr(os, "sched_setaffinity")  # macOS cannot


def settle() -> None:
    """Call it before any thread starts."""
    if SANDBOXED:
        _take_turns()
    elif _CAN_CHOOSE:
        with suppress(OSError):  # times are then less exact
            os.sched_setaffinity(0, map(int, os.environ["GRADERD_CORES"].split()))
            _take_turns()


def _take_turns() -> None:
    # A batch task does not preempt the one that woke it, which saves context switches
    # and keeps the other side's turn out of its run-queue wait.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


@cache
def only_one() -> bool:
    """Whether one side must stand still while the other runs."""
    return _CAN_CHOOSE and len(os.sched_getaffinity(0)) == 1
