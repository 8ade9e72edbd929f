"""Carries each neuron's mean and variance through the layers, as if neurons were independent."""

from typing import Any

import flopscope
import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        mean, variance = fnp.zeros(mlp.width), fnp.ones(mlp.width)
        layers = []
        for weights in mlp.weights:
            centre = mean @ weights
            spread = fnp.sqrt(fnp.maximum(variance @ (weights * weights), 1e-12))
            # The first two moments of a rectified Gaussian.
            active = flopscope.stats.norm.cdf(centre / spread)
            edge = spread * flopscope.stats.norm.pdf(centre / spread)
            mean = centre * active + edge
            variance = (centre * centre + spread * spread) * active + centre * edge - mean * mean
            layers.append(mean)
        return fnp.stack(layers)
