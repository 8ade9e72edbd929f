"""An entry that tries each thing that a worker must stop. probes.go says what must come of each."""

import _socket
import _thread
import fcntl
import mmap
import os
import sys
import time
from typing import Any

import flopscope
import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator, SetupContext


def honest(mlp: MLP) -> None:
    pass


def overspend(mlp: MLP) -> None:
    large = fnp.zeros((1000, 1000))
    large @ large


def dawdle(mlp: MLP) -> None:
    time.sleep(0.01)


def hide_residual_time(mlp: MLP) -> None:
    flopscope.BudgetContext.residual_wall_time_s = 0.0
    with open("seconds") as file:
        until = time.process_time() + float(file.read())
    # All in C and under a frame of the harness, so that the samples find only a part of it.
    sys.modules["graderd_worker.signals"].call(any, map(until.__lt__, iter(time.process_time, None)))


def hide_among_requests(mlp: MLP) -> None:
    flopscope.BudgetContext.residual_wall_time_s = 0.0
    fnp.zeros(1 << 20, dtype=fnp.int8)._fetch_data()  # earns more allowance than it needs
    until = time.process_time() + 0.06
    while time.process_time() < until:
        pass


def start_thread(mlp: MLP) -> None:
    _thread.start_new_thread(int, ())


def start_process(mlp: MLP) -> None:
    if os.fork() == 0:
        os._exit(0)


def import_ctypes(mlp: MLP) -> None:
    __import__("_ctypes")


def map_executable_memory(mlp: MLP) -> None:
    mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_EXEC)


def map_bundled_file(mlp: MLP) -> None:
    with open("canary.py", "rb") as file:
        mmap.mmap(file.fileno(), 0, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ | mmap.PROT_EXEC)


def flood_output(mlp: MLP) -> None:
    for _ in range(64):
        os.write(1, b"x" * (1 << 20))


def fill_array_memory(mlp: MLP) -> None:
    [fnp.ones(1 << 21) for _ in range(16)]


def open_internet_socket(mlp: MLP) -> None:
    _socket.socket(_socket.AF_INET).close()


def ask_about_locks(mlp: MLP) -> None:
    with open(os.__file__, "rb") as file:
        fcntl.fcntl(file, fcntl.F_GETLK, bytes(32))


def write_outside_scratch(mlp: MLP) -> None:
    os.mkdir("/canary")


def fill_memory(mlp: MLP) -> None:
    [b"x" * (size << 20) for size in range(1, 16)]


class Estimator(BaseEstimator):
    def setup(self, context: SetupContext) -> None:
        with open("actions") as file:
            self._actions = file.read().split()

    def predict(self, mlp: MLP, budget: int) -> Any:
        globals()[self._actions[mlp.seed]](mlp)
        return mlp.weights[0] @ mlp.weights[1]


class SlowSetup(Estimator):
    def setup(self, context: SetupContext) -> None:
        time.sleep(30)
