"""Predicts zero for every neuron: the score that any entry has to beat."""

from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        return fnp.zeros((mlp.depth, mlp.width))
