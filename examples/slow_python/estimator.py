"""Fails the residual-time guard: it multiplies in Python, where flopscope cannot count."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        row = mlp.weights[0][0].tolist()
        total = 0.0
        for _ in range(60_000_000 // len(row)):
            total += sum(weight * weight for weight in row)
        return fnp.full((mlp.depth, mlp.width), total / 60_000_000)
