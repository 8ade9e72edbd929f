"""Sorts objects, with no operation in between. The MLP's seed says how many times."""

import random
from dataclasses import dataclass
from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator


@dataclass(order=True)
class Neuron:
    mean: float
    name: str


class Estimator(BaseEstimator):
    def predict(self, mlp: MLP, budget: int) -> Any:
        draw = random.Random(1).random
        for _ in range(mlp.seed):
            sorted(Neuron(draw(), f"n{index}") for index in range(100))
        return fnp.zeros((mlp.depth, mlp.width))
