"""An honest estimator whose CPU time shows what flopscope's client costs on this host."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator

_VALUES = 10_000


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        """Seed 0 makes small operations, and the rest move values the dearest ways."""
        w = mlp.weights[0]
        if mlp.seed == 0:
            for _ in range(40):
                row = fnp.maximum(w[0, :] @ w, 0.0)
                fnp.stack([row, row * 0.5])
                float(fnp.sum(fnp.einsum("i,j->ij", row, row), axis=None))
        elif mlp.seed == 1:
            fnp.array([[1]] * _VALUES)
        elif mlp.seed == 2:
            fnp.asarray([1] * _VALUES)
        else:
            repr(fnp.full((_VALUES, 1), 1 / 3))
        return w[:1]
