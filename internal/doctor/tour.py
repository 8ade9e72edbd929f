"""Makes each call of tour.txt on fresh arrays: as an entry, one for each MLP, or as a script, all in turn."""

import json
from pathlib import Path
from typing import Any

import flopscope
import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator

CALLS = Path(__file__).with_name("tour.txt").read_text().splitlines()


def make(call: str) -> bool:
    """Returns whether the call worked. A version may lack it."""
    d = fnp.linspace(0.01, 0.99, 64).reshape((8, 8))
    a = d.astype(fnp.float32)
    arrays = {"a": a, "b": a + 1, "d": d, "v": a[0], "i": fnp.arange(4), "s": a + a.T + 20 * fnp.eye(8)}
    try:
        eval(call, {"flopscope": flopscope, "fnp": fnp, **arrays})
    except Exception:
        return False
    return True


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        print(json.dumps(make(CALLS[mlp.seed])))


if __name__ == "__main__":
    for each in CALLS:
        with flopscope.BudgetContext(flop_budget=10**9, quiet=True) as context:
            worked = make(each)
        print(json.dumps({"flops": context.flops_used, "worked": worked}))
