"""Reads a request as a call that may be a repeat. Whatever is in doubt raises, and so goes to flopscope."""

from collections.abc import Callable
from typing import Any

import numpy as np
from flopscope._ndarray import FlopscopeArray
from flopscope._symmetric import SymmetricTensor
from msgpack import unpackb

from .repeatable import OPERATIONS

SLICE = "__getitem__"
# A key of all that bears on the price, numpy's arguments and options, and the array that it writes to.
Call = tuple[tuple[Any, ...], list[Any], dict[str, Any], Any]

_BASIC = (int, slice, type(None), type(...))
_base = np.asarray


class UnfitError(Exception):
    """The request is not one to repeat."""


class Reader:
    def __init__(self, arrays: dict[str, Any], decode_index: Callable[[Any], Any]) -> None:
        self._arrays, self._decode_index = arrays, decode_index

    def read(self, request: bytes) -> Call:
        message = unpackb(request)
        name, given, named = message["op"], message["args"], message["kwargs"]
        if len(message) != 3 or type(given) is not list:
            raise UnfitError
        if name == SLICE:
            return self._slice(*given)
        operation = OPERATIONS[name]
        if len(given) > operation.positional:
            raise UnfitError
        for position in operation.settings:
            if position < len(given):
                _refuse_arrays(given[position])
        key: list[Any] = [name]
        args = self._values(given, key, operation.numbers)
        if operation.product:
            operands = [id(self._arrays[each["__handle__"]]) for each in given if type(each) is not str]
            if len(set(operands)) < len(operands):
                raise UnfitError
        options: dict[str, Any] = {}
        target = given[0] if name == "copyto" else None
        if named:
            if not operation.options.issuperset(named):
                raise UnfitError
            for option, value in named.items():
                if option != "out":
                    _refuse_arrays(value)
            key.append(tuple(named))
            options = dict(zip(named, self._values(named.values(), key, False), strict=True))
            target = named.get("out")
        if target is not None:
            target = self._arrays[target["__handle__"]]
            if type(target) is not FlopscopeArray:  # flopscope looks at the values of a symmetric one
                raise UnfitError
        return tuple(key), args, options, target

    def _values(self, given: Any, key: list[Any], numbers: bool) -> list[Any]:
        values: list[Any] = []
        for value in given:
            kind = type(value)
            if kind is dict and len(value) == 1:
                array = self._arrays[value["__handle__"]]
                if type(array) is not FlopscopeArray and not _has_lost_its_symmetry(array):
                    raise UnfitError
                key += type(array), array.shape, array.dtype
                values.append(_base(array))
                continue
            if kind is float and numbers:
                key.append(float)
            elif kind is list:
                key += list, len(value)
                values.append(self._values(value, key, False))
                continue
            elif kind in (int, bool, type(None)) or (kind is str and not value[1:].strip().isdigit()):
                key += kind, value  # flopscope takes a text such as "a1" for a handle
            else:
                raise UnfitError
            values.append(value)
        return values

    def _slice(self, handle: dict[str, str], encoded: object) -> Call:
        """Indexing with no array or list is free, and needs no price."""
        array, index = self._arrays[handle["__handle__"]], self._decode_index(encoded)
        parts = index if type(index) is tuple else (index,)
        for part in parts:
            if type(part) not in _BASIC:
                raise UnfitError
        # New axes can make it symmetric again.
        if type(array) is not FlopscopeArray and (None in parts or not _has_lost_its_symmetry(array)):
            raise UnfitError
        return (SLICE,), [_base(array), index], {}, None


def _refuse_arrays(setting: object) -> None:
    """A key holds no array's values, and those of an axis, a shape or a flag can bear on the price."""
    if type(setting) is dict:
        raise UnfitError
    if type(setting) is list:
        for part in setting:
            _refuse_arrays(part)


def _has_lost_its_symmetry(array: Any) -> bool:
    return type(array) is SymmetricTensor and array._symmetry_raw is None
