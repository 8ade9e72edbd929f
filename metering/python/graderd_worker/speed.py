"""Follows the speed of the worker's core, by running the probe in the meter now and then.

Nothing that the estimator does may slow the probe, or it would earn a discount. So the probe warms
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

# The mean pause between two probes, in lengths of one.
_PAUSE = 115
# A short window has few probes, and chance would move its bill. Unless the speed has plainly
# changed, it borrows the latest.
_FEWEST, _PLAIN_CHANGE = 10, 0.1
_PACE = float(os.environ["GRADERD_PACE"])


class Speedometer:
    def __init__(self) -> None:
        """The estimator's code has not run yet."""
        self._random = Random()
        self._latest: deque[float] = deque(maxlen=_FEWEST)
        self._gflops = probe.gflops()
        self.last_at = self.pause = 0.0
        self.reset()
        # On a busy core, even a spoilt probe is better than none.
        self._latest.append(max(probe.speed_index() for _ in range(3)) / _PACE)
        for _ in range(_FEWEST):
            self.measure(in_turn=False)
        self._trusted = list(self._latest)

    def forget(self) -> None:
        """Drops what was measured during setup(), where slowing the probe would cost an entry nothing."""
        self._latest.extend(self._trusted * _FEWEST)

    def reset(self) -> None:
        self._spoilt = 0
        self._all: list[float] = []
        self._in_turns: list[float] = []
        self._before = list(self._latest)
        self._cost = self._held_up = 0.0

    def next_in(self) -> float:
        return self.pause * self._random.uniform(0.5, 1.5)

    def measure(self, in_turn: bool, holds_up: bool = False) -> None:
        """`in_turn` is whether the estimator has work to do, and `holds_up` whether that is its own."""
        start, switches = thread_time(), getrusage(RUSAGE_SELF).ru_nivcsw
        index = probe.speed_index() / _PACE
        alone = getrusage(RUSAGE_SELF).ru_nivcsw == switches
        self.last_at = perf_counter()
        if alone:
            self._latest.append(index)
            self._all.append(index)
            if in_turn:
                self._in_turns.append(index)
        else:
            self._spoilt += 1
        took = thread_time() - start
        self.pause = _PAUSE * took
        self._cost += took
        self._held_up += took * holds_up

    def reading(self) -> dict[str, float]:
        # An entry that spoils the probes must not keep a slow reading from an earlier window.
        overall = _filled(self._all, self._trusted if self._spoilt > len(self._all) + 1 else self._before)
        return {
            "index": _mean(_filled(self._in_turns, overall)),
            "overall_index": _mean(overall),
            "gflops": self._gflops,
            "cost_s": self._cost,
            "held_up_s": self._held_up,
        }


def _filled(own: list[float], spare: list[float]) -> list[float]:
    borrowed = spare[len(own) - _FEWEST :] if len(own) < _FEWEST else []
    if len(own) > 1 and borrowed and abs(_mean(own) / _mean(borrowed) - 1) > _PLAIN_CHANGE:
        return own
    return borrowed + own


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


def _main() -> None:
    """Prints a reading of a core that has other work between the probes, as in a window."""
    speedometer = Speedometer()
    speedometer.reset()
    for _ in range(80):
        json.loads(json.dumps([{"n": n} for n in range(2000)]))
        speedometer.measure(in_turn=True)
    print(json.dumps(speedometer.reading()))


if __name__ == "__main__":
    _main()
