"""Runs an example on in-process flopscope, and prints its FLOPs and its final MSE against all ones."""

import sys

import flopscope
import flopscope.numpy as fnp
import numpy as np
from estimator import Estimator
from whestbench import MLP

path, (width, depth, budget) = sys.argv[1], map(int, sys.argv[2:])
with flopscope.BudgetContext(flop_budget=10**15, quiet=True):
    weights = [fnp.asarray(w) for w in np.fromfile(path, np.float32).reshape(depth, width, width)]
with flopscope.BudgetContext(flop_budget=budget, quiet=True) as context:
    result = fnp.asarray(Estimator().predict(MLP(width, depth, weights, 0), budget), dtype=fnp.float32)
print(context.flops_used, np.mean((np.asarray(result)[-1].astype(np.float64) - 1) ** 2))
