"""The operations whose price follows from their name, their operands' shapes and types, and their options.

For operands with no symmetry, flopscope passes each straight to numpy. Read its source before you add one.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flopscope import _einsum

Run = Callable[..., Any]


class Operation(NamedTuple):
    run: Run
    positional: int  # at most; a further argument would be an option that is not listed
    options: frozenset[str] = frozenset()
    numbers: bool = (
        False  # a float among its arguments is an operand, whose value has no bearing on the price
    )
    product: bool = False  # it is symmetric if it has one array twice
    settings: tuple[int, ...] = ()  # the positions of arguments that are no operands, such as an axis


def _each(names: str, positional: int, options: str = "", **kind: Any) -> dict[str, Operation]:
    allowed = frozenset(options.split())
    return {name: Operation(getattr(np, name), positional, allowed, **kind) for name in names.split()}


OPERATIONS = {
    **_each("negative positive abs absolute sign square sqrt reciprocal exp expm1 log log1p", 1, "out"),
    **_each("sin cos tanh arcsin arccos arctan logical_not invert", 1, "out"),
    **_each("add subtract multiply divide true_divide power maximum minimum", 2, "out dtype", numbers=True),
    **_each("equal not_equal less less_equal greater greater_equal", 2, "out", numbers=True),
    **_each("logical_and logical_or bitwise_and bitwise_or", 2, "out"),
    **_each("clip", 3, "out", numbers=True),
    **_each("where", 3, numbers=True),
    **_each("sum prod mean var std", 2, "axis keepdims dtype out", settings=(1,)),
    **_each("max min any all argmax argmin cumsum", 2, "axis keepdims", settings=(1,)),
    **_each("matmul outer", 2, "out", product=True),
    **_each("dot", 2, product=True),
    **_each("einsum", 5, product=True, settings=(0,)),
    **_each("concatenate stack", 2, "axis out", settings=(1,)),
    **_each("copy ravel diagonal hstack vstack", 1),
    **_each("reshape transpose", 2, settings=(1,)),
    **_each("expand_dims squeeze", 2, "axis", settings=(1,)),
    **_each("swapaxes", 3, settings=(1, 2)),
    **_each("asarray", 2, "dtype", settings=(1,)),
    **_each("copyto", 2, numbers=True),
    "astype": Operation(np.ndarray.astype, 2, settings=(1,)),
}


def plan(name: str, args: list[Any]) -> Run | None:
    """Says how to repeat a call that flopscope has just made, if it can be."""
    if name == "power" and getattr(args[0], "dtype", np.dtype(int)).kind != "f":
        return None  # a negative whole exponent is an error, maybe halfway through writing
    if name != "einsum":
        return OPERATIONS[name].run
    path = _einsum._resolve_cost_and_output_symmetry(*args).path_info
    return partial(_contract, path) if path.steps else None


def _contract(path: object, _: str, *operands: object) -> object:
    return _einsum._execute_pairwise(path, list(operands))
