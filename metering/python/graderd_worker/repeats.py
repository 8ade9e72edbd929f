"""Prices an operation once. flopscope takes the first of each kind, and its repeats run straight on numpy.

What is remembered lasts for one window. A repeat that fails, or does not fit the budget, has changed
nothing yet, and goes to flopscope. So do a few others at random, to be compared.
differential.py tests all this for a version of flopscope.
"""

import operator
import os
from collections.abc import Callable
from time import perf_counter_ns
from typing import Any

import msgpack
import numpy as np
from flopscope._budget import _SummaryRollup
from flopscope._ndarray import FlopscopeArray
from flopscope._write_epoch import note_write
from flopscope_server._array_store import MAX_ARRAY_COUNT

from .calls import SLICE, Call, Reader
from .repeatable import Run, plan

_LONGEST_REQUEST = 2048
# All is forgotten once the requests that were learnt have so many bytes.
_MOST_LEARNT = 256 << 10
# A look costs a little, and a repeat saves several times that. Looking rests once it has not paid for long.
_SAVING, _PATIENCE, _REST = 8, 256, 1024
# The values of a larger result are not compared, as a second copy could put the entry over its memory limit.
_LARGEST_COMPARED = 1 << 20

_NAMES = {np.dtype(code): str(np.dtype(code)) for code in "?bhilBHILefdFD"}


class _Known:
    """One kind of call: how to run it, flopscope's record of the first, and the repeats not booked yet."""

    __slots__ = ("calls", "nanoseconds", "price", "record", "run", "size")

    def __init__(self, run: Run, record: Any, size: int) -> None:
        self.run, self.record, self.size = run, record, size
        self.price: int = record.flop_cost if record else 0
        self.calls = self.nanoseconds = 0


class Repeats:
    def __init__(self, session: Any, handler: Any, stock: Callable[[bytes], bytes]) -> None:
        self.count = 0
        self.discrepancy = ""
        self._session, self._handler, self._stock = session, handler, stock
        self._context, self._store = session.budget_context, session._conn.arrays
        self._arrays = self._store._arrays
        self._read = Reader(self._arrays, handler._decode_index_key).read
        self._pack = msgpack.Packer().pack
        self._debt = self._resting = 0
        self._until_check = self.gap()
        self._forget()

    @staticmethod
    def gap() -> int:
        """One repeat in 128 is compared, and an entry cannot tell which."""
        return os.urandom(1)[0] % 255 + 1

    def process(self, request: bytes) -> bytes:
        if self._resting or self.discrepancy or len(request) > _LONGEST_REQUEST:
            self._resting = max(0, self._resting - 1)
            return self._stock(request)
        try:
            call = self._read(request)
        except Exception:
            return self._miss(request, None)
        known, context = self._known.get(call[0]), self._context
        if not known:
            return self._miss(request, None if call[0] in self._known else call)
        used = context._flops_used + known.price
        if used > context._flop_budget or len(self._arrays) >= MAX_ARRAY_COUNT:
            return self._stock(request)
        self._until_check -= 1
        if not self._until_check:
            self._until_check = self.gap()
            return self._check(request, call, known)

        _, args, options, target = call
        start = perf_counter_ns()
        try:
            result = known.run(*args, **options)
        except Exception:
            return self._stock(request)
        known.nanoseconds += perf_counter_ns() - start
        known.calls += 1
        context._flops_used = used
        self.count += 1
        if self._debt > 0:
            self._debt -= _SAVING
        if target is not None:
            note_write(target)  # any symmetry of the array that it is a view of ends here
        result, budget = _as_stored(result, call), context._flop_budget
        if type(result) is FlopscopeArray:
            said = {"id": self._store.put(result), "shape": result.shape, "dtype": _NAMES[result.dtype]}
        else:
            said = self._handler._pack_result(result)["result"]
        status = {"flop_budget": budget, "flops_used": used, "flops_remaining": budget - used}
        reply: bytes = self._pack({"status": "ok", "result": said, "budget": status, "comms_overhead_ns": 0})
        return reply

    def _miss(self, request: bytes, new: Call | None) -> bytes:
        self._debt += 1
        if self._debt >= _PATIENCE:
            self._debt, self._resting = 0, _REST
        if not new:
            return self._stock(request)
        reply, records, result = self._observe(request)
        if result is _FAILED:
            return reply
        self._learnt += len(request)
        if self._learnt > _MOST_LEARNT:
            self.book()
            self._forget()
        key, args, _, target = new
        plain = type(result) is FlopscopeArray or key[0] == "copyto"
        run = plan(key[0], args) if plain and len(records) == 1 else None
        self._known[key] = (
            _Known(run, records[0], (result if target is None else target).nbytes) if run else None
        )
        return reply

    def _forget(self) -> None:
        self._known: dict[tuple[Any, ...], _Known | None] = {(SLICE,): _Known(operator.getitem, None, 0)}
        self._learnt = 0

    def _observe(self, request: bytes) -> tuple[bytes, list[Any], Any]:
        """Returns flopscope's reply, what it billed, and its result."""
        log = self._context.op_log
        before = len(log)
        reply = self._stock(request)
        said = msgpack.unpackb(reply).get("result")
        result = _FAILED if said is None else self._arrays[said["id"]] if "id" in said else said.get("value")
        return reply, log[before:], result

    def _check(self, request: bytes, call: Call, known: _Known) -> bytes:
        ours = _rehearse(call, known.run) if known.size <= _LARGEST_COMPARED else None
        reply, records, result = self._observe(request)
        name, target = call[0][0], call[3]
        if result is _FAILED and ours is None:
            return reply
        bill = [(each.op_name, each.flop_cost) for each in records]
        remembered = [(known.record.op_name, known.price)] if known.record else []
        if bill != remembered:
            self.discrepancy = f"flopscope billed {bill} for a repeat of {name}, and not {remembered}"
        elif isinstance(result, np.ndarray) and type(result) is not FlopscopeArray:
            self.discrepancy = f"flopscope found a symmetry in a repeat of {name}"
        elif ours is not None and ours != _describe(result if target is None else target):
            self.discrepancy = f"flopscope had another result for a repeat of {name}"
        return reply

    def book(self) -> None:
        """Adds the repeats so far to flopscope's breakdown. Its count of FLOPs has them already."""
        context = self._context
        for known in self._known.values():
            if not known or not known.calls:
                continue
            self._session.comms_tracker._total_compute_time_ns += known.nanoseconds
            if known.record:
                seconds, one = known.nanoseconds / 1e9, _SummaryRollup()
                times = {
                    "flopscope_backend_duration_s": seconds / known.calls,
                    "flopscope_overhead_duration_s": 0.0,
                }
                one.apply_record(None, known.record._replace(**times))
                context._summary_rollup.merge(one, known.calls)
                context._unrecorded_rollup.merge(one, known.calls)
                context._add_flopscope_backend(seconds)
                context._advance_summary_generation(rollup_changed=True)
            known.calls = known.nanoseconds = 0


_FAILED = object()


def _as_stored(result: Any, call: Call) -> Any:
    """flopscope makes an array of any result but an element, and hands back the array that it wrote to."""
    if type(result) is np.ndarray:
        return result.view(FlopscopeArray) if call[3] is None else call[3]
    return result if result is None or call[0][0] == SLICE else np.asarray(result).view(FlopscopeArray)


def _rehearse(call: Call, run: Run) -> object:
    """Describes what a repeat would give, or returns None if it would fail. It changes no array."""
    _, args, options, target = call
    if target is not None and not target.flags.writeable:
        return None
    saved = None if target is None else np.array(target)
    try:
        result = run(*args, **options)
        return _describe(_as_stored(result, call) if target is None else target)
    except Exception:
        return None
    finally:
        if saved is not None:
            np.copyto(np.asarray(target), saved)


def _describe(result: Any) -> object:
    if isinstance(result, np.generic):  # an element goes out as a number, unless it is complex
        result = np.asarray(result) if result.dtype.kind == "c" else result.item()
    if not isinstance(result, np.ndarray):
        return repr(result)
    values = result.tobytes() if result.nbytes <= _LARGEST_COMPARED else None
    return result.dtype, result.shape, result.strides, values
