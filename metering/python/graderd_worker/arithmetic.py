"""The arithmetic that an entry could have trusted code do for it. The calibration shows it to the sampler."""

import math
import operator
from collections import deque
from itertools import accumulate
from random import Random
from typing import Any

from graderd_worker import signals

_RING = operator.add, operator.sub, operator.mul
_BINARY = *_RING, operator.floordiv, operator.mod, operator.lt, max
_BITWISE = operator.and_, operator.or_, operator.xor
_UNARY = "sqrt exp expm1 log log2 log10 log1p erf erfc gamma sin cos tan asin acos atan sinh cosh tanh asinh"
_DRAWS = "gauss normalvariate uniform triangular betavariate"


def compute(scalar: Any) -> None:
    reals = [(n * 997 % 2000 + 0.5) / 2000 for n in range(2000)]
    points, wholes, few = [complex(x, 1) for x in reals], [*range(1000, 3000)], reals[:200]
    large, huge, scalars = [7**400] * 200, [7**9000] * 4, [scalar] * 200
    octets = Random(0).randbytes(50_000)

    # Each is a function, and a list for each of its arguments.
    calls: list[tuple[Any, ...]] = [(getattr(math, name), reals) for name in _UNARY.split()]
    calls += [(f, each, each[::-1]) for f in _BINARY for each in (reals, wholes)]
    calls += [(f, reals, reals) for f in (pow, operator.truediv, math.atan2, math.hypot, math.remainder)]
    calls += [(f, points, points) for f in (*_RING, operator.truediv, pow)]
    calls += [(f, n, [n[0] >> 600] * 200) for f in (*_BINARY, *_BITWISE, math.gcd) for n in (large, huge)]
    calls += [(f, [each] * 40) for f in (sum, math.fsum, math.prod, max) for each in (reals, [1] * 2000)]
    calls += [(math.dist, [reals] * 20, [reals] * 20), (sorted, [reals] * 4), (sum, [accumulate(reals * 99)])]
    calls += [(pow, large[:2], large, [3**300] * 2), (math.isqrt, large)]
    calls += [(f, reals) for f in (abs, round, operator.neg)]
    calls += [(int.bit_count, huge * 20), (bytes.translate, [octets] * 4, [octets[:256]] * 4)]
    calls += [(bytes.count, [octets] * 4, each) for each in (range(4), [b"ab"])]
    calls += [(operator.mul, reals * 20, reals * 20)]
    calls += [(getattr(Random(0), name), few, few) for name in _DRAWS.split()]
    calls += [(f, scalars, few) for f in (*_RING, operator.truediv, pow)]
    calls += [(f, few, scalars) for f in _RING]
    for function, *arguments in calls * 20:
        signals.call(deque, map(function, *arguments), 0)
