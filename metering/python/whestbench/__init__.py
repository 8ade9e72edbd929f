"""The part of the whestbench package that an estimator needs: the contract's types."""

from .domain import MLP
from .sdk import BaseEstimator, SetupContext

__all__ = ["MLP", "BaseEstimator", "SetupContext"]
