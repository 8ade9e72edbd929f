"""Draw MLPs and sample their truth. Arguments: WIDTH DEPTH SAMPLES SEED...

For each seed, stdout gets these little-endian values:

    float32[depth, width, width]  the weights
    float32[depth, width]         every neuron's mean activation
    float64                       the last layer's mean variance
    float64                       the seconds that sampling took
"""

import math
import sys
import time
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

BATCH_VALUES = 1 << 20


def draw_weights(seed: np.random.SeedSequence, width: int, depth: int) -> NDArray[np.float32]:
    rng = np.random.default_rng(seed)
    weights = np.empty((depth, width, width), dtype=np.float32)
    for layer in range(depth):
        # Scaling in float64 and rounding once is what gives whestbench's bits.
        weights[layer] = math.sqrt(2 / width) * rng.standard_normal((width, width))
    return weights


def sample_truth(
    seed: np.random.SeedSequence, weights: NDArray[np.float32], samples: int
) -> tuple[NDArray[np.float64], float]:
    rng = np.random.default_rng(seed)
    depth, width, _ = weights.shape
    batch = max(256, BATCH_VALUES // width)
    means = np.zeros((depth, width))
    squares = 0.0
    for done in range(0, samples, batch):
        x = rng.standard_normal((min(batch, samples - done), width), dtype=np.float32)
        for layer in range(depth):
            x = x @ weights[layer]
            np.maximum(x, 0, out=x)
            means[layer] += x.sum(axis=0, dtype=np.float64)
        squares += float(np.square(x, dtype=np.float64).sum())
    means /= samples
    variance = squares / (samples * width) - float(np.square(means[-1]).mean())
    return means, max(variance, 0.0)


def bake(out: BinaryIO, seed: int, width: int, depth: int, samples: int) -> None:
    weight_seed, sample_seed = np.random.SeedSequence(seed).spawn(2)
    weights = draw_weights(weight_seed, width, depth)
    out.writelines(layer.astype("<f4").tobytes() for layer in weights)
    start = time.perf_counter()
    means, variance = sample_truth(sample_seed, weights, samples)
    out.write(means.astype("<f4").tobytes())
    out.write(np.array([variance, time.perf_counter() - start], dtype="<f8").tobytes())
    out.flush()


def main() -> None:
    width, depth, samples, *seeds = map(int, sys.argv[1:])
    # sys.stdout.buffer is raw under PYTHONUNBUFFERED, and a raw write may be short.
    with open(sys.stdout.fileno(), "wb", closefd=False) as out:
        for seed in seeds:
            bake(out, seed, width, depth, samples)


if __name__ == "__main__":
    main()
