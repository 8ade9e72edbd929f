"""Carries a mean and a full covariance through the layers, with ReLU linearised between neurons."""

from typing import Any

import flopscope
import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        identity = fnp.eye(mlp.width, dtype=fnp.float32)
        mean, covariance = fnp.zeros(mlp.width), identity
        layers = []
        for weights in mlp.weights:
            centre = mean @ weights
            before = weights.T @ (covariance @ weights)
            spread = fnp.sqrt(fnp.maximum(fnp.diagonal(before), 1e-12))
            active = flopscope.stats.norm.cdf(centre / spread)
            edge = spread * flopscope.stats.norm.pdf(centre / spread)
            mean = centre * active + edge
            variance = (centre * centre + spread * spread) * active + centre * edge - mean * mean

            # A neuron passes on the share `active` of a small change; its own variance is exact.
            slope = fnp.asarray(active, dtype=fnp.float32)
            missing = fnp.asarray(variance - (active * spread) ** 2, dtype=fnp.float32)
            covariance = before * fnp.outer(slope, slope) + identity * missing
            layers.append(mean)
        return fnp.stack(layers)
