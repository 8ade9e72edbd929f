"""What an estimator implements, and what it is told before its first MLP."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from .domain import MLP


@dataclass(frozen=True)
class SetupContext:
    width: int
    depth: int
    flop_budget: int
    api_version: str
    scratch_dir: str | None = None
    submission_dir: str | None = None
    seed: int = 0


class BaseEstimator(ABC):
    @abstractmethod
    def predict(self, mlp: MLP, budget: int) -> Any:
        """Returns every neuron's mean activation, as a (depth, width) array."""

    def setup(self, context: SetupContext) -> None:  # noqa: B027
        """Runs once in each worker, before its first predict()."""

    def teardown(self) -> None:  # noqa: B027
        """Runs after a worker's last predict()."""
