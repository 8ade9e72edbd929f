"""Follows the speed of the worker's core, by running the probes in the meter now and then.

Nothing that the estimator does may slow a probe, or it would earn a discount. So a probe warms
itself up, comes at random moments, and does not count if another task took the core from it.
"""

import json
import os
from collections import deque
from collections.abc import Sequence
from random import Random
from resource import RUSAGE_SELF, getrusage
from time import perf_counter, thread_time

from . import probe

# The mean pause between two probes, in lengths of the latest ones: usually, and near a limit.
_PAUSE, _DENSE_PAUSE = 115, 29
_LEAST_PAUSE = 0.001  # seconds; by a coarse clock, a probe takes no time
# While the estimator has work to do, only this share of the probes is of varied code too.
_VARIED_SHARE = 0.2
# A short window has few probes, and chance would move its bill. Unless the speed has plainly
# changed, it borrows the latest.
_FEWEST, _PLAIN_CHANGE = 16, 0.07
# Chance spoils one probe in six on a slow host, but not so many of the latest _FEWEST.
_MOST_SPOILT = 10
_PACE, _VARIED_PACE = map(float, os.environ["GRADERD_PACE"].split())


class _Series:
    """One figure's readings in this window, and those that it may borrow."""

    def __init__(self) -> None:
        self.own: list[float] = []
        self._earlier: deque[float] = deque(maxlen=_FEWEST)
        self._trusted: list[float] = []

    def start(self) -> None:
        self._earlier += self.own
        self.own = []

    def trust(self) -> None:
        self._trusted = self.own

    def forget(self) -> None:
        self.own = self._trusted * _FEWEST

    def filled(self, spoilt: bool) -> list[float]:
        # An entry that spoils the probes must not keep a slow reading from an earlier window.
        return _filled(self.own, self._trusted if spoilt else list(self._earlier))


class Speedometer:
    def __init__(self) -> None:
        """The estimator's code has not run yet."""
        probe.warm_up()
        self._random = Random()
        self._gflops = probe.gflops()
        self._all = self._index, self._varied, self._lengths = _Series(), _Series(), _Series()
        self._spoilt: deque[bool] = deque(maxlen=_FEWEST)
        self._in_turns: list[float] = []
        self.last_at = self._cost = self._held_up = 0.0
        # On a busy core, even a spoilt probe is better than none.
        self._note(max(probe.speed_index() for _ in range(3)), max(probe.varied_index() for _ in range(3)))
        for _ in range(10):
            self.measure(in_turn=False)
        for series in self._all:
            series.trust()
        self.reset()

    def forget(self) -> None:
        """Drops what was measured during setup(), where slowing a probe would cost an entry nothing."""
        for series in self._all:
            series.forget()
        self._spoilt.clear()

    def reset(self, densely: bool = False) -> None:
        """A window keeps one pause. If slow probes lengthened it, a slow spell would count too little."""
        for series in self._all:
            series.start()
        self.pause = max(_LEAST_PAUSE, self._length() * (_DENSE_PAUSE if densely else _PAUSE))
        self._in_turns = []
        self._cost = self._held_up = 0.0

    def _length(self) -> float:
        return _typical(self._lengths.filled(spoilt=False))

    def next_in(self) -> float:
        return self.pause * self._random.uniform(0.5, 1.5)

    def measure(self, in_turn: bool, holds_up: bool = False) -> None:
        """`in_turn` is whether the estimator has work to do, and `holds_up` whether that must wait."""
        start, switches = thread_time(), getrusage(RUSAGE_SELF).ru_nivcsw
        index = probe.speed_index()
        varied = probe.varied_index() if not in_turn or self._random.random() < _VARIED_SHARE else None
        alone = getrusage(RUSAGE_SELF).ru_nivcsw == switches
        self.last_at = perf_counter()
        if alone:
            self._note(index, varied, in_turn)
        self._spoilt.append(not alone)
        took = thread_time() - start
        self._lengths.own.append(took)
        self._cost += took
        self._held_up += took * holds_up

    def _note(self, index: float, varied: float | None, in_turn: bool = False) -> None:
        index /= _PACE
        self._index.own.append(index)
        if in_turn:
            self._in_turns.append(index)
        if varied:
            self._varied.own.append(varied / _VARIED_PACE / index)

    def reading(self) -> dict[str, float]:
        spoilt = sum(self._spoilt) > _MOST_SPOILT
        overall = self._index.filled(spoilt)
        return {
            "index": _typical(_filled(self._in_turns, overall)),
            "overall_index": _typical(overall),
            "varied_ratio": _typical(self._varied.filled(spoilt)),
            "gflops": self._gflops,
            "cost_s": self._cost,
            "held_up_s": self._held_up,
            "density": self._length() / self.pause,
        }


def _filled(own: list[float], spare: list[float]) -> list[float]:
    borrowed = spare[len(own) - _FEWEST :] if len(own) < _FEWEST else []
    if len(own) > 1 and borrowed and abs(_typical(own) / _typical(borrowed) - 1) > _PLAIN_CHANGE:
        return own
    return borrowed + own


def _typical(values: Sequence[float]) -> float:
    """The mean without the extremes, since one pause of the hypervisor's halves a reading."""
    cut = min(2, len(values) // 6)  # more would hide a slowness that comes and goes
    middle = sorted(values)[cut : len(values) - cut]
    return sum(middle) / len(middle)


def _main() -> None:
    """Prints a reading of a core that has other work between the probes, as in a window."""
    speedometer = Speedometer()
    for _ in range(80):
        json.loads(json.dumps([{"n": n} for n in range(2000)]))
        speedometer.measure(in_turn=False)
    print(json.dumps(speedometer.reading()))


if __name__ == "__main__":
    _main()
