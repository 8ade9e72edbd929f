"""Averages forward passes of random inputs, with about a twentieth of the budget."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        samples = budget // 20 // (2 * mlp.depth * mlp.width**2)
        inputs = fnp.random.default_rng(mlp.seed).standard_normal((samples, mlp.width))
        activations = fnp.asarray(inputs, dtype=fnp.float32)
        layers = []
        for weights in mlp.weights:
            activations = fnp.maximum(activations @ weights, 0.0)
            layers.append(fnp.mean(activations, axis=0))
        return fnp.stack(layers)
