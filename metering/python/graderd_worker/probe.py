"""The fixed work by which a host's speed is told. It is part of every round's rules: never change it."""

from time import perf_counter
from typing import Any

_WARMING, _TIMED = 110, 330  # steps
_INDEX_TIMES_SECONDS = 0.005
_SIDE, _PRODUCTS = 192, 6


class _Point:
    def __init__(self, x: float, y: int) -> None:
        self.x = x
        self.y = y

    def weight(self) -> float:
        return self.x * 0.5 + self.y


def _work(steps: int) -> None:
    """Calls, objects and a dict, all within the first cache and with no new memory."""
    table: dict[int, Any] = {}
    total = 0.0
    for step in range(steps):
        point = _Point(total, step & 15)
        table[step & 7] = (point, step)
        if isinstance(point.y, int) and len(table) > 4:
            total = min(point.weight(), 100.0)


def speed_index() -> float:
    _work(_WARMING)  # whatever ran before has had the caches and the branch predictor
    start = perf_counter()
    _work(_TIMED)
    return _INDEX_TIMES_SECONDS / (perf_counter() - start)


def seconds(index: float) -> float:
    """How long speed_index() takes when it returns this."""
    return _INDEX_TIMES_SECONDS / index * (_WARMING + _TIMED) / _TIMED


def gflops() -> float:
    import numpy as np

    a, b, out = np.ones((3, _SIDE, _SIDE), np.float32)
    times = []
    for _ in range(_PRODUCTS):
        start = perf_counter()
        np.matmul(a, b, out=out)
        times.append(perf_counter() - start)
    return 2 * _SIDE**3 / min(times) / 1e9
