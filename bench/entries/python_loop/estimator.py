"""Plain Python between 100 operations, so that most of its time is residual."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        for _ in range(100):
            mlp.weights[0][0, : sum(step % 2 for step in range(4000)) % 7]
        return fnp.zeros((mlp.depth, mlp.width))
