"""An honest estimator whose CPU time shows what flopscope's client costs on this host."""

from typing import Any

import flopscope.numpy as fnp

from whestbench import MLP, BaseEstimator

_VALUES = 30_000


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        """The seed picks the workload; calibrate.go has their numbers."""
        w = mlp.weights[0]
        if mlp.seed == 0:
            for _ in range(120):
                row = fnp.maximum(w[0, :] @ w, 0.0)
                fnp.stack([row, row * 0.5])
                float(fnp.sum(fnp.einsum("i,j->ij", row, row), axis=None))
        elif mlp.seed == 1:
            fnp.array([0.5] * _VALUES, dtype=fnp.float32)
        elif mlp.seed == 2:  # the dearest bytes to send: one for each value
            fnp.asarray([1] * _VALUES)
        else:  # the dearest to receive: one for each list
            (fnp.zeros((_VALUES, 1)) > 0).tolist()
        return w[:1]
