"""Spares flopscope and numpy work that they repeat for every operation. None of it bears on a price.

It relies on private names, so each shortcut applies only to the versions that have them.
"""

from collections.abc import Callable
from typing import Any

from flopscope import _budget, _pointwise
from numpy._core import _dtype


def install() -> None:
    names: Any = _dtype
    names._name_get = _remember_builtin(names._name_get)
    names.__str__ = _remember_builtin(names.__str__)
    if hasattr(_pointwise, "_static_array_ufunc_implementation"):
        lookup = _pointwise._static_array_ufunc_implementation
        _pointwise._static_array_ufunc_implementation = _remember_by_type(lookup)
    if hasattr(_budget, "_SummaryRollup"):
        _budget._SummaryRollup.apply_record = _move_only_times(_budget._SummaryRollup.apply_record)


def _remember_builtin(describe: Callable[[Any], str]) -> Callable[[Any], str]:
    """numpy spells a dtype's name in Python each time, and an operation asks for it a dozen times."""
    known: dict[int, str] = {}

    def remembered(dtype: Any) -> str:
        if dtype.isbuiltin != 1:
            return describe(dtype)
        return known.get(dtype.num) or known.setdefault(dtype.num, describe(dtype))

    return remembered


def _remember_by_type(lookup: Callable[[object], object]) -> Callable[[object], object]:
    """No class changes inside the meter, where no participant's code runs."""
    known: dict[type, object] = {}

    def remembered(value: object) -> object:
        if type(value) not in known:
            known[type(value)] = lookup(value)
        return known[type(value)]

    return remembered


def _move_only_times(apply: Callable[[Any, Any, Any], None]) -> Callable[[Any, Any, Any], None]:
    """To note a duration, flopscope takes the whole record out of its totals and puts it back in."""

    def applied(rollup: Any, old: Any, new: Any) -> None:
        if not (old and new) or _bill(old) != _bill(new):
            return apply(rollup, old, new)
        try:
            namespace = rollup.namespaces[new.namespace]
            totals = (rollup.operations[new.op_name], namespace, namespace.operations[new.op_name])
        except KeyError:  # the totals were cleared in between
            return apply(rollup, old, new)
        backend = (new.flopscope_backend_duration_s or 0.0) - (old.flopscope_backend_duration_s or 0.0)
        overhead = (new.flopscope_overhead_duration_s or 0.0) - (old.flopscope_overhead_duration_s or 0.0)
        for total in totals:
            total.backend_s += backend
            total.overhead_s += overhead

    return applied


def _bill(record: Any) -> tuple[object, ...]:
    return record.op_name, record.namespace, record.flop_cost
