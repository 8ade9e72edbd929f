"""The fixed work by which a host's speed is told. It is part of every round's rules: never change it."""

from collections.abc import Callable
from struct import pack
from time import perf_counter
from typing import Any

_STEPS, _PARTS = 3, 6
_OFTEN = 1024  # calls, after which Python 3.10 caches what a function looks up
_INDEX_TIMES_SECONDS = 0.0004  # of one part
# OpenBLAS gives a product of this size one thread, so the figure does not depend on a round's cores.
_SIDE, _STACK, _PRODUCTS = 64, 27, 6


class _Point:
    def __init__(self, x: float, y: int) -> None:
        self.x = x
        self.y = y

    def weight(self) -> float:
        return self.x * 0.5 + self.y

    @property
    def size(self) -> int:
        return self.y

    def __add__(self, other: "_Point") -> "_Point":
        return _Point(self.x + other.x, self.y)

    def __getitem__(self, key: object) -> object:
        return key

    def __enter__(self) -> "_Point":
        return self

    def __exit__(self, *_: object) -> None:
        pass


def _gather(*given: Any, **named: Any) -> int:
    return len(given) + len(named)


def _loop(steps: int) -> None:
    """Calls, objects and a dict, as in an entry's own loops."""
    table = {}
    for step in range(12 * steps):
        point = _Point(step * 0.5, step & 1)
        table[step & 3] = (point, min(point.weight(), 100.0))


def _varied(steps: int) -> None:
    """Much code that runs once, as between two operations. On some hosts it suffers more than a loop."""
    table: dict[Any, Any] = {}
    for step in range(steps):
        for turn in range(2):
            point = _Point(step * 0.5, turn)
            table[turn] = (point, min(point.weight(), 100.0))
        words = f"{step}:{point.x:.2f}".split(":")
        lengths = {word: len(word) for word in words}
        with point as entered:
            table[2] = entered + entered, entered[1:2, :3], entered.size
        try:
            lengths["none"]
        except KeyError:
            _gather(*words, x=1, **lengths)
        table[3] = sorted(lengths.items(), key=lambda item: item[1]), {1, 2, step} & {2, 3}
        table[4] = sum(n * n for n in range(3)), divmod(step * 10**20, 7), round(point.x, 1)
        table[5] = pack("<BQ", 1, step), words[1].encode().decode(), repr(words)
        table[6] = int(words[0]), float(words[1]), tuple(map(abs, (1, 2))), getattr(point, "none", None)


def warm_up() -> None:
    """Python speeds up a function that has run often, which must not happen between two readings."""
    for _ in range(_OFTEN):
        _loop(1)
        _varied(1)


def speed_index() -> float:
    return _index(_loop, warming=_STEPS)


def varied_index() -> float:
    return _index(_varied, warming=2 * _STEPS)


def _index(work: Callable[[int], None], warming: int) -> float:
    """It leaves out the slowest part, at which an entry can aim an interrupt, and so the fastest too."""
    work(warming)  # whatever ran before has had the caches and the branch predictor
    times = []
    for _ in range(_PARTS):
        start = perf_counter()
        work(_STEPS)
        times.append(perf_counter() - start)
    return _INDEX_TIMES_SECONDS * (_PARTS - 2) / sum(sorted(times)[1:-1])


def gflops() -> float:
    import numpy as np

    a, b, out = np.ones((3, _STACK, _SIDE, _SIDE), np.float32)
    times = []
    for _ in range(_PRODUCTS):
        start = perf_counter()
        np.matmul(a, b, out=out)
        times.append(perf_counter() - start)
    return 2 * _STACK * _SIDE**3 / min(times) / 1e9
