"""Calls the participant's class through flopscope's client, and says how each call went."""

import os
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import flopscope
import flopscope.numpy as fnp
from flopscope._remote_array import RemoteArray
from whestbench import MLP, SetupContext

from . import caught, processes, signals, threads
from .errors import describe
from .loader import load
from .places import ROOT
from .transport import Transport

Message = dict[str, Any]


class Estimator:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._stopwatch = threads.Stopwatch()
        self._instance: Any = None
        self._imported = False
        self.error: Message = {}  # that ended the latest call
        self._setups_tasks: set[int] = set()
        # Held until the next task, so that it is not freed before the meter has copied it.
        self._result: Any = None

    def setup(self, task: Message) -> Message:
        folders = {key: ROOT + task["context"][key] for key in ("scratch_dir", "submission_dir")}

        def construct() -> None:
            chosen = load(ROOT + task["file"], task["class"])
            self._imported = True
            self._instance = chosen()
            self._instance.setup(SetupContext(**task["context"] | folders))

        outcome = self._run(construct)
        self._setups_tasks = threads.busy() | processes.others()
        self._transport.mended = False  # a new worker would fare no better
        return outcome | {"imported": self._imported}

    def predict(self, task: Message) -> Message:
        width, depth, budget = task["width"], task["depth"], task["budget"]
        weights = [RemoteArray(handle, (width, width), "float32") for handle in task["weights"]]
        mlp = MLP(width, depth, weights, task["seed"])
        self._result = None
        with flopscope.BudgetContext(flop_budget=budget, quiet=True) as context:
            self._stopwatch.start()
            outcome = self._run(
                lambda: self._instance.predict(mlp, budget),
                lambda returned: self._hand_over(returned, (depth, width)),
            )
        return outcome | {
            "caught": caught.take(),  # setup()'s goes with the first MLP
            "residual": max(context.residual_wall_time_s or 0.0, self._stopwatch.residual()),
            # An operation that was broken off may have left an array that nothing will free.
            "spent": self._transport.mended
            or bool(threads.busy() - self._setups_tasks)
            or processes.any_busy(processes.others() - self._setups_tasks),
        }

    def teardown(self, _: Message) -> Message:
        return self._run(lambda: self._instance.teardown())

    def _run(self, entry: Callable[[], Any], conclude: Callable[[Any], Message] = lambda _: {}) -> Message:
        """The entry has the link only in here. An error dies in here too, as a `__del__` may come with it."""
        self.error = {}
        self._transport.resume()
        try:
            returned = [signals.call(entry)]
            if self._transport.forked():
                os._exit(0)
            outcome = conclude(returned.pop())
        except BaseException as error:
            if self._transport.forked():
                _end_child(error)
            self.error = describe(error)
            outcome = {"error": self.error}
        self._transport.pause()
        return outcome

    def _hand_over(self, returned: Any, expected: tuple[int, int]) -> Message:
        shape = tuple(returned.shape) if hasattr(returned, "shape") else None
        if shape != expected:
            sizes = None if shape is None else [int(size) for size in shape[:8]]
            return {"returned": {"type": type(returned).__name__[:100], "shape": sizes}}
        self._result = fnp.asarray(returned, dtype=fnp.float32)
        return {"result": self._result.handle_id}


def _end_child(error: BaseException) -> NoReturn:
    """Ends a forked process that has come back to the harness, as Python ends a program."""
    status = error.code if isinstance(error, SystemExit) else describe(error)["traceback"]
    if status is None or isinstance(status, int):
        os._exit((status or 0) & 0xFF)
    print(status, file=sys.stderr)
    os._exit(1)
