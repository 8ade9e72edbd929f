"""Times one of the benchmark's own entries on whichever flopscope is on the path: library or client.

Arguments: the entry's file, the FLOP budget, and for each MLP the file of its weights and its seed.
With BARE_NUMPY set, the entry gets numpy in the place of flopscope, and no FLOPs are counted.
"""

import array
import json
import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any

import flopscope
import flopscope.numpy as fnp
from whestbench import MLP

WIDTH, DEPTH = 1024, 16

if "BARE_NUMPY" in os.environ:
    fnp = flopscope.numpy = __import__("numpy")


def load(path: str) -> list[Any]:
    """Puts the weights in memory, which is not timed."""
    data, size = Path(path).read_bytes(), 4 * WIDTH * WIDTH
    layers = (array.array("f", data[size * i : size * (i + 1)]) for i in range(DEPTH))
    return [fnp.array(layer).reshape((WIDTH, WIDTH)) for layer in layers]


def main() -> None:
    entry, budget, *mlps = sys.argv[1:]
    estimator = runpy.run_path(entry)["Estimator"]()
    timings = []
    for path, seed in zip(mlps[::2], mlps[1::2], strict=True):
        with flopscope.BudgetContext(flop_budget=int(budget), quiet=True):
            mlp = MLP(WIDTH, DEPTH, load(path), int(seed))
        start = time.perf_counter()
        with flopscope.BudgetContext(flop_budget=int(budget), quiet=True) as context:
            fnp.asarray(estimator.predict(mlp, int(budget)), dtype=fnp.float32)
        wall = time.perf_counter() - start
        timings.append({"wall": wall, "residual": context.residual_wall_time_s, "flops": context.flops_used})
    print(json.dumps(timings))


if __name__ == "__main__":
    main()
