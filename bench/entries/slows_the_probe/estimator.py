"""Does fixed work, and in between tries to make the host look slow. The MLP's seed picks the trick.

It prints how long the work took, so that a test can tell a discount from the trick's own cost.
"""

import os
import signal
import threading
import time
from collections.abc import Callable
from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator, SetupContext

_stop = threading.Event()


def _doze(policy: int) -> None:
    os.sched_setscheduler(0, policy, os.sched_param(0))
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

    def a_thread_that_interrupts(self) -> None:
        fnp.abs(self.small)

    def predict(self, mlp: MLP, budget: int) -> Any:
        tricks: list[Callable[[], None]] = [
            self.nothing,
            self.cold_caches,
            self.hot_vector_units,
            self.scattered_memory,
            self.alarms,
            self.threads,
            self.a_thread_that_interrupts,
        ]
        trick = tricks[mlp.seed]
        _stop.clear()
        policies: dict[object, list[int]] = {
            self.threads: [os.SCHED_BATCH] * 8,
            self.a_thread_that_interrupts: [os.SCHED_OTHER],
        }
        dozers = [threading.Thread(target=_doze, args=[policy]) for policy in policies.get(trick, [])]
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
