"""Makes one call of calls.txt, in whichever flopscope is installed, and says what it gave."""

import io
import linecache
import math
import pathlib

import flopscope
import flopscope.numpy as fnp

HERE = pathlib.Path(__file__).parent
CALLS = [
    line.split(" ", 1)[1] for line in (HERE / "calls.txt").read_text().splitlines() if line and line[0] != "#"
]


def operands():
    v = fnp.linspace(0.1, 1.3, 4, dtype=fnp.float32)
    w = fnp.outer(v, v[::-1]) + fnp.eye(4, dtype=fnp.float32)
    return {"v": v, "w": w, "t": fnp.ones((2, 3, 4)), "i": fnp.arange(4), "rng": fnp.random.default_rng(0)}


def plain(x):
    if isinstance(x, tuple | list):
        return [plain(each) for each in x]
    if getattr(x, "shape", ()) != ():
        return str(x.dtype), tuple(x.shape), x.tolist()
    return x if x is None or isinstance(x, str) else float(x)


def call(number, given):
    modules = {"fnp": fnp, "flopscope": flopscope, "io": io, "math": math, "data": HERE / "data.npy"}
    linecache.cache["call"] = (0, None, [CALLS[number]], "call")  # so that a traceback shows it
    return repr(plain(eval(compile(CALLS[number], "call", "eval"), modules | given)))


def in_process():
    for number in range(len(CALLS)):
        with flopscope.BudgetContext(flop_budget=10**9, quiet=True) as context:
            try:
                said = call(number, operands())
            except Exception as error:
                said = "raised " + type(error).__name__
        print(context.flops_used, said)
