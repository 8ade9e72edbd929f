"""20,000 small operations, no two of one kind."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        row = mlp.weights[0][0, :32]
        for number in range(20_000):
            row * number
        return fnp.zeros((mlp.depth, mlp.width))
