"""Calls the participant's class through flopscope's client, and says how each call went."""

from typing import Any

import flopscope
import flopscope.numpy as fnp
from flopscope._remote_array import RemoteArray
from whestbench import MLP, SetupContext

from .errors import describe
from .loader import load

Message = dict[str, Any]


class Estimator:
    def __init__(self) -> None:
        self._instance: Any = None
        # Held until the next task, so that it is not freed before the meter has copied it.
        self._result: Any = None

    def setup(self, task: Message) -> Message:
        imported = False
        try:
            chosen = load(task["file"], task["class"])
            imported = True
            self._instance = chosen()
            self._instance.setup(SetupContext(**task["context"]))
        except BaseException as error:
            return {"error": describe(error), "imported": imported}
        return {"imported": True}

    def predict(self, task: Message) -> Message:
        width, depth, budget = task["width"], task["depth"], task["budget"]
        weights = [RemoteArray(handle, (width, width), "float32") for handle in task["weights"]]
        mlp = MLP(width, depth, weights, task["seed"])
        self._result = None
        context = flopscope.BudgetContext(flop_budget=budget, quiet=True)
        try:
            with context:
                outcome = self._hand_over(self._instance.predict(mlp, budget), (depth, width))
        except BaseException as error:
            outcome = {"error": describe(error)}
        return outcome | {"residual": context.residual_wall_time_s or 0.0}

    def teardown(self, _: Message) -> Message:
        try:
            self._instance.teardown()
        except BaseException as error:
            return {"error": describe(error)}
        return {}

    def _hand_over(self, returned: Any, expected: tuple[int, int]) -> Message:
        shape = tuple(returned.shape) if hasattr(returned, "shape") else None
        if shape != expected:
            sizes = None if shape is None else [int(size) for size in shape[:8]]
            return {"returned": {"type": type(returned).__name__[:100], "shape": sizes}}
        self._result = fnp.asarray(returned, dtype=fnp.float32)
        return {"result": self._result.handle_id}
