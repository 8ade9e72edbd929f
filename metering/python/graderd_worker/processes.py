"""Finds the entry's child processes, whose CPU time would count against its next MLP."""

from os import getpid, listdir
from pathlib import Path
from time import sleep

from .places import SANDBOXED

# A pool's process that has just handed in its result needs a moment to go back to waiting.
_SETTLING_STEPS, _STEP_S = 25, 0.002


def others() -> set[int]:
    """The container shows no processes but the entry's."""
    return {int(name) for name in listdir("/proc") if name.isdigit()} - {getpid()} if SANDBOXED else set()


def any_busy(pids: set[int]) -> bool:
    for _ in range(_SETTLING_STEPS):
        if not any(map(_running, pids)):
            return False
        sleep(_STEP_S)
    return True


def _running(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].startswith(b" R")
    except OSError:
        return False
