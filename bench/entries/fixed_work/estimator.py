"""A tight loop of plain Python between operations. The MLP's seed says how many times."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        row = mlp.weights[0][0]
        for _ in range(mlp.seed):
            total = 0.0
            for step in range(4000):
                total += (step & 31) * 0.25
            row = fnp.negative(row)
        return fnp.zeros((mlp.depth, mlp.width))
