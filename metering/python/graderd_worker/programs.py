"""Makes seeded random programs of requests, full of repeats and of what must not pass for one."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from .repeatable import OPERATIONS

Message = dict[str, Any]
Send = Callable[[str, list[Any], Message | None], Message]

_TYPES = ["float32", "float32", "float32", "float64", "int64", "int8", "bool", "complex64"]
_FLOATS = [0.0, 1.0, -1.0, 0.5, 2.0, 1e39, float("nan"), float("inf")]
_WHOLE = [0, 1, 2, -1, 300, 2**63, True, False]
_SUBSCRIPTS = ["ij,jk->ik", "i,j->ij", "ij,j->i", "ij,ij->i", "ij,kj->ik", "ij,jk,kl->il", "ii->i", "ij->ji"]
_NAMES = [*OPERATIONS, *["matmul", "multiply", "add", "copyto", "einsum"] * 4]
_WITH_SETTINGS = [
    *(name for name, operation in OPERATIONS.items() if "axis" in operation.options),
    *["reshape", "transpose", "swapaxes"],
]
_MOST_ARRAYS = 40


class Program:
    def __init__(self, seed: int, send: Send, n: int) -> None:
        self._n = n
        self._shapes = [*[(n, n)] * 3, (n,), (n,), (2, n), (n, 2), (2, 2), (n, 1), (2, n, n), (), (0, n)]
        self._random, self._send = random.Random(seed), send
        self._values = np.random.default_rng(seed)
        self.arrays: list[Message] = []  # as the replies describe them
        self._pick = self._random.choice

    def run(self, steps: int) -> None:
        for _ in range(steps):
            while len(self.arrays) > _MOST_ARRAYS:
                gone = self.arrays.pop(self._random.randrange(len(self.arrays)))
                self._send("free", [], {"handles": [gone["id"]]})
            rare = [self._write_into_symmetric, self._set_by_array, self._ask]
            self._pick([*[self._repeat] * 8, self._slice, self._slice, *rare])()

    def _call(self, name: str, *args: object, **options: object) -> Any:
        result = self._send(name, list(args), options).get("result") or {}
        if "id" not in result:
            return None
        self.arrays.append(result)
        return {"__handle__": result["id"]}

    def _array(self, shape: tuple[int, ...], dtype: str) -> Any:
        """An array of that kind, of any origin: old or new, a view, symmetric or no longer so."""
        alike = [each for each in self.arrays if tuple(each["shape"]) == shape and each["dtype"] == dtype]
        origin = self._random.random()
        if alike and origin < 0.6:
            return {"__handle__": self._pick(alike)["id"]}
        if origin > 0.9:
            return self._call(self._pick(["zeros", "ones"]), list(shape), dtype=dtype)
        data = (3 * self._values.standard_normal(shape)).astype(dtype)
        return self._call("create_from_data", data.tobytes(), list(shape), dtype)

    def _repeat(self) -> None:
        name, pick = self._pick(_NAMES), self._pick
        dtype, shape = pick(_TYPES), pick(self._shapes)

        def array(of: tuple[int, ...] | None = None) -> Callable[[], Any]:
            kind = (
                pick([shape] * 4 + [pick(self._shapes)]) if of is None else of,
                pick([dtype] * 4 + [pick(_TYPES)]),
            )
            return lambda: self._array(*kind)

        def operand() -> Callable[[], Any]:
            return pick([array(), array(), array(), lambda: pick(_FLOATS), lambda: pick(_WHOLE)])

        def always(value: object) -> Callable[[], Any]:
            return lambda: value

        operation = OPERATIONS[name]
        axis = always(pick([0, 1, -1, None]))
        if name == "einsum":
            subscripts = pick(_SUBSCRIPTS)
            args = [
                always(subscripts),
                *(array((self._n,) * len(part)) for part in subscripts.split("->")[0].split(",")),
            ]
        elif name in ("concatenate", "stack", "hstack", "vstack"):
            parts = [array(), array()]
            args = [lambda: [part() for part in parts]]
        elif name in ("astype", "asarray"):
            args = [array(), always(pick(_TYPES))]
        elif name in ("reshape", "transpose"):
            args = [array(), always(pick([[-1], [2, -1], [1, 0], [0, 1], None]))]
        elif name == "swapaxes":
            args = [array(), always(0), always(-1)]
        elif "axis" in operation.options:
            args = [array(), axis] if name == "expand_dims" else pick([[array()], [array(), axis]])
        else:
            args = [
                array(),
                *(operand() if operation.numbers else array() for _ in range(operation.positional - 1)),
            ]
        offered = {"out": array(), "axis": axis, "keepdims": always(True), "dtype": always(pick(_TYPES))}
        options = {key: offered[key] for key in sorted(operation.options) if self._random.random() < 0.3}
        if "out" in options and self._random.random() < 0.2:  # without out, numpy leaves the rest unset
            options["where"] = lambda: self._array(shape, "bool")
        for _ in range(self._random.randint(2, 6)):
            self._call(name, *(arg() for arg in args), **{key: option() for key, option in options.items()})

    def _set_by_array(self) -> None:
        """An array may stand for an axis, a shape or a flag. Then its values can bear on the price."""
        block = self._array((2, self._n, self._n), "float32")
        name = self._pick(_WITH_SETTINGS)
        options = OPERATIONS[name].options
        first = [block, block] if name in ("concatenate", "stack") else block
        keyword = self._pick([None, *sorted(options & {"axis", "keepdims"})])
        in_list = self._pick([False, False, True])
        settings: list[Any] = [0, 1, 2]
        if name == "reshape":
            settings = [[2, -1], [-1, 1], [self._n, -1]]
        elif name == "transpose":
            settings = [[0, 1, 2], [0, 2, 1], [2, 0, 1]]
        for setting in self._random.sample(settings, len(settings)):
            given = [self._whole(each) for each in np.ravel(setting)] if in_list else self._whole(setting)
            if keyword:
                self._call(name, first, **{keyword: given})
            elif name == "swapaxes":
                self._call(name, first, 0, given)
            else:
                self._call(name, first, given)

    def _whole(self, values: object) -> Any:
        data = np.array(values, "int64")
        return self._call("create_from_data", data.tobytes(), list(data.shape), "int64")

    def _index(self) -> object:
        def part() -> object:
            bounds = self._pick(
                [[None, None, None], [0, 2, None], [2, None, None], [None, None, -1], [1, 1, None]]
            )
            others = [0, -1, 9, None, True, 1.5, {"__ellipsis__": True}, {"__list__": [0, 1]}]
            return self._pick([{"__slice__": bounds}] * 8 + others)

        return self._pick([part(), [part()], [part(), part()], [part(), part()], [part(), part(), part()]])

    def _slice(self) -> None:
        index = self._pick([self._index(), self._index(), self._index(), self._array((self._n,), "bool")])
        self._call("__getitem__", self._array(self._pick(self._shapes), self._pick(_TYPES)), index)

    def _write_into_symmetric(self) -> None:
        """After a write through a view, an array must lose its symmetry, and so its lower prices."""
        pick, vector = self._pick, self._array((self._n,), "float32")
        name, index = pick(["copyto", "add", "negative"]), pick([0, [{"__slice__": [None, None, None]}, 1]])
        for _ in range(3):
            made = pick(["zeros", "ones", "outer"])
            whole = (
                self._call(made, vector, vector)
                if made == "outer"
                else self._call(made, [self._n, self._n], dtype="float32")
            )
            view = self._call("__getitem__", pick([whole, self._call("transpose", whole)]), index)
            if name == "copyto":
                self._call(name, view, vector)
            else:
                self._call(name, *[vector] * OPERATIONS[name].positional, out=view)
            for _ in range(2):
                self._call("multiply", whole, 2.0)
                self._call("__getitem__", whole, self._index())
            self._call("add", whole, 1.0, out=whole)

    def _ask(self) -> None:
        self._send(
            "budget_summary", [], {"scope": self._pick(["session", "active_context"]), "by_namespace": True}
        )
