"""An honest estimator that shows what flopscope's client costs on this host, and where that time goes."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import flopscope.numpy as fnp
from whestbench import MLP, BaseEstimator, SetupContext

from graderd_worker import arithmetic

_FEW, _MANY, _HUGE = 10_000, 200_000, 4_200_000


def _small_operations(w: Any, times: int) -> None:
    for _ in range(times):
        row = fnp.maximum(w[0, :] @ w, 0.0)
        fnp.stack([row, row * 0.5])
        float(fnp.sum(fnp.einsum("i,j->ij", row, row), axis=None))


def _other_operations(w: Any) -> None:
    """Options, elements, several results, many operands and refusals."""
    rows, random = list(w), fnp.random.default_rng(0)
    for _ in range(30):
        fnp.add(w, fnp.zeros((16, 16), dtype=fnp.float32), out=w.T.astype("float32").reshape(16, -1))
        bool(w[0, 0] * w[1:3, :2].sum(axis=1, keepdims=True)[0] < 1)
        fnp.linalg.qr(random.standard_normal((2, 2)))
        fnp.concatenate(rows * 4)
        with suppress(Exception):
            fnp.reshape(w, (3,))


def _beside_a_thread(w: Any) -> None:
    with ThreadPoolExecutor(1) as pool:
        pool.submit(int)
        for _ in range(1500):
            fnp.abs(w[0, :])


def _download(shape: tuple[int, ...], dtype: str, times: int = 1) -> int:
    values = fnp.arange(math.prod(shape)).astype(dtype).reshape(shape)
    return sum(len(values.tolist()) for _ in range(times))


class Estimator(BaseEstimator):
    def setup(self, context: SetupContext) -> None:
        self.file = f"{context.scratch_dir}/values"
        self.noise = fnp.random.default_rng(0).standard_normal(_MANY).astype("float32")

    def predict(self, mlp: MLP, budget: int) -> Any:
        w, noise, file = mlp.weights[0], self.noise, self.file
        workloads: list[Callable[[], object]] = [
            # These are timed.
            lambda: _small_operations(w, 40),
            lambda: fnp.array([[1]] * _FEW),
            lambda: fnp.asarray([1] * _FEW),
            lambda: repr(fnp.full((_FEW, 1), 1 / 3)),
            # These are sampled. Each takes 30 ms or more.
            lambda: arithmetic.compute(w[0, 0]),
            lambda: _small_operations(w, 200),
            lambda: _other_operations(w),
            lambda: _download((_MANY,), "float32", 6),
            lambda: _download((_MANY,), "float64", 6),
            lambda: _download((_MANY,), "int64", 6),
            lambda: [_download((_MANY,), dtype, 2) for dtype in ("float16", "int8", "int32", "bool")],
            lambda: _download((_MANY // 2,), "complex64", 2),
            lambda: _download((3 * _FEW, 1, 1), "float32"),
            lambda: repr(noise[: 6 * _FEW]),
            lambda: fnp.array([[0.5] * 400] * 400),
            lambda: [fnp.array([[each]] * 2 * _FEW) for each in (1, True, 1j)],
            lambda: fnp.asarray([0.5, 1] * 10 * _FEW),
            lambda: fnp.asarray([(0.5,)] * _FEW),
            lambda: (fnp.savez_compressed(file + ".npz", a=noise), fnp.save(file + ".npy", [0.5] * _FEW)),
            lambda: [fnp.load(file + ".npz") for _ in range(6)],
            lambda: [noise[key] for key in ([*range(2 * _FEW)], [True, False] * (_MANY // 2))],
            lambda: [repr(each) for each in (noise > 0, fnp.arange(_MANY), noise[:_FEW] * 1e-30)],
            lambda: fnp.savez(file + ".npz", a=w, __meta__={"a": [1 / 3, 1000, "a"] * 3 * _FEW}),
            lambda: [fnp.load(file + ".npz") for _ in range(3)],
            # These need fresh pages, miss the caches, and keep the garbage collector busy.
            lambda: fnp.savez_compressed(file + ".npz", a=fnp.zeros(_HUGE)),
            lambda: fnp.load(file + ".npz"),
            lambda: (fnp.save(file + ".npy", fnp.zeros(_HUGE)), fnp.load(file + ".npy")),
            lambda: _download((2 * _FEW, 100), "float32"),
            # From an entry's first thread on, each operation takes another path.
            lambda: _beside_a_thread(w),
        ]
        workloads[mlp.seed]()
        return w[:1]
