"""The network that an estimator is asked about."""

from dataclasses import dataclass
from typing import Any

Weights = list[Any]


@dataclass(frozen=True)
class MLP:
    """Layer i computes relu(x @ weights[i])."""

    width: int
    depth: int
    weights: Weights
    seed: int = 0
    name: str = ""

    def validate(self) -> None:
        shapes = [tuple(getattr(layer, "shape", ())) for layer in self.weights]
        if min(self.width, self.depth) < 1 or shapes != [(self.width, self.width)] * self.depth:
            raise ValueError(f"a {self.width} x {self.depth} MLP cannot have weights of {shapes}")
