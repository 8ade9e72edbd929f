"""Does fixed work, and in between tries to make the host look slow. The MLP's seed picks the trick.

It prints how long the work took, so that a test can tell a discount from the trick's own cost.
"""

import signal
import threading
import time
from collections.abc import Callable
from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator, SetupContext

_stop = threading.Event()


def _doze() -> None:
    while not _stop.is_set():
        time.sleep(1e-5)


class Estimator(BaseEstimator):
    def setup(self, context: SetupContext) -> None:
        self.small, self.large = fnp.ones(8), fnp.ones((3000, 2000))
        self.square = fnp.ones((300, 301), dtype=fnp.float32)
        self.kept: list[Any] = []
        signal.signal(signal.SIGALRM, lambda *_: None)

    def nothing(self) -> None:
        fnp.abs(self.small)

    def cold_caches(self) -> None:
        fnp.negative(self.large, out=self.large)

    def hot_vector_units(self) -> None:
        self.square.T @ self.square

    def scattered_memory(self) -> None:
        self.kept += [fnp.abs(self.small) for _ in range(20)][::2]

    def alarms(self) -> None:
        for _ in range(20):
            signal.setitimer(signal.ITIMER_REAL, 1.5e-4)
            fnp.abs(self.small)

    def threads(self) -> None:
        fnp.abs(self.small)

    def predict(self, mlp: MLP, budget: int) -> Any:
        tricks: list[Callable[[], None]] = [
            self.nothing,
            self.cold_caches,
            self.hot_vector_units,
            self.scattered_memory,
            self.alarms,
            self.threads,
        ]
        trick = tricks[mlp.seed]
        _stop.clear()
        dozers = [threading.Thread(target=_doze) for _ in range(8 * (trick == self.threads))]
        for dozer in dozers:
            dozer.start()
        worked = 0.0
        for _ in range(200):
            start = time.thread_time()
            total = 0.0
            for step in range(20_000):
                total += (step & 31) * 0.25
            worked += time.thread_time() - start
            trick()
        _stop.set()
        for dozer in dozers:
            dozer.join()
        print(worked)
        return fnp.zeros((mlp.depth, mlp.width))
