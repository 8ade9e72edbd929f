"""30,000 operations on arrays so small that only their overhead counts."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        step = mlp.weights[0][0, :32]
        value = step
        for _ in range(10_000):
            value = fnp.maximum(value * 0.5 + step, 0.0)
        return fnp.zeros((mlp.depth, mlp.width))
