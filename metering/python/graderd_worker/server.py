"""Drives flopscope's own server, so that every price is flopscope's.

Only this file, shortcuts.py and those behind repeats.py know flopscope's private names.
"""

import os
import sys
import types
import warnings
from typing import TYPE_CHECKING, Any

from .link import LARGEST_ARRAY

# The official grader's limits, which flopscope reads on import.
os.environ["FLOPSCOPE_MAX_ARRAY_BYTES"] = str(LARGEST_ARRAY)
os.environ["FLOPSCOPE_MAX_ARRAY_COUNT"] = "10000000"
sys.modules["zmq"] = types.ModuleType("zmq")  # only the stock network loop uses it

import flopscope
import flopscope.numpy
import numpy as np
from flopscope._registry import REGISTRY
from flopscope_server import _protocol
from flopscope_server._request_handler import RequestHandler
from flopscope_server._server import FlopscopeServer

from . import shortcuts

if TYPE_CHECKING:
    from .repeats import Repeats

shortcuts.install()
warnings.simplefilter("ignore")  # nobody reads the meter's

# The client does its own file I/O. Forged, these would read the meter's files, or unpickle.
_denied = {"load"} | {op for op, entry in REGISTRY.items() if entry["category"] == "blacklisted"}
if not hasattr(RequestHandler, "_handle_save"):  # later versions only bill a save; 0.7.0 writes
    _denied |= {"save", "savez", "savez_compressed"}
# 0.7.0 calls these methods with any value as self, which numpy's C code then takes for a generator.
_denied |= {op for op in REGISTRY if op.startswith(("random.Generator.", "random.RandomState."))}
_protocol.WHITELIST -= _denied

Message = dict[str, Any]

# 0.7.0 keeps these in the session, and would reuse a kept array's handle in the next one.
_SESSION_STORES = ("_store", "_generators", "_gen_counter")


_stock_charge = flopscope.BudgetContext._charge_op
_refused: Message = {}


def _charge(context: Any, op: str, cost: int, *args: object, **kwargs: object) -> None:
    """No version checks a price's sign, and 0.7.0 pays FLOPs back for `svd(a, k=-1)`."""
    if cost < 0:
        raise ValueError(f"{op} got a negative size")
    try:
        _stock_charge(context, op, cost, *args, **kwargs)
    except flopscope.BudgetExhaustedError as error:
        price = min(getattr(error, "flop_cost", cost), 1e300)
        _refused.update(operation=op, price=float(price), left=context.flops_remaining)
        raise


flopscope.BudgetContext._charge_op = _charge


class _Handler(RequestHandler):  # type: ignore[misc]
    carried: list[int] | None = None

    def _handle_fetch(self, request: Message) -> Message:
        reply: Message = super()._handle_fetch(request)
        self.carried = reply["shape"]
        return reply

    def _handle_create_from_data(self, request: Message) -> Message:
        reply: Message = super()._handle_create_from_data(request)
        self.carried = reply.get("result", {}).get("shape")
        return reply

    def _pack_result(self, result: object) -> Any:
        # 0.7.0 keeps arrays of Python objects: their bytes are addresses, and their integers have any size.
        for part in result if isinstance(result, tuple | list) else (result,):
            if isinstance(part, np.ndarray) and part.dtype.hasobject:
                raise TypeError("an array cannot hold Python objects")
        return super()._pack_result(result)


class Server(FlopscopeServer):  # type: ignore[misc]
    """Only begin() and end() start and stop a budget; the client's requests for that do not."""

    def __init__(self) -> None:
        super().__init__()
        self.client_closed = False
        self._kept: dict[str, object] = {}
        self.repeats: Repeats | None = None

    def begin(self, budget: int, price_once: bool) -> None:
        super()._handle_budget_open({"flop_budget": budget}, 0, 0)
        vars(self._session).update(self._kept)
        self._handler: Any = _Handler(self._session)
        self.client_closed = False
        _refused.clear()
        self.repeats, self._serve = None, self._process_request
        if price_once:
            from .repeats import Repeats  # it needs names that not every version has

            self.repeats = Repeats(self._session, self._handler, self._process_request)
            self._serve = self.repeats.process

    def refused(self) -> Message | None:
        """The session's last operation that did not fit."""
        return _refused or None

    def process(self, request: bytes) -> tuple[bytes, list[int] | None]:
        """Returns the reply, and the shape of the array whose data went either way, if any did."""
        self._handler.carried = None
        return self._serve(request), self._handler.carried

    def end(self) -> Message:
        """Returns the bill. Arrays outlive the session, as the estimator's state does."""
        session = self._session
        bill = self._bill()
        session.budget_context.__exit__(None, None, None)
        self._kept = {k: v for k, v in vars(session).items() if k in _SESSION_STORES}
        self._session: Any = None
        self._handler = None
        flopscope.budget_reset()  # or the records of past operations build up
        return {
            "flops": bill["budget_breakdown"]["flops_used"],
            "operations": bill["budget_breakdown"]["operations"],
            "backend": bill["comms_summary"]["total_compute_time_ns"] / 1e9,
            "repeats": self.repeats.count if self.repeats else 0,
            "discrepancy": self.repeats.discrepancy if self.repeats else "",
        }

    def store(self, array: object) -> str:
        return str(self._session.store_array(array))

    def lookup(self, handle: str) -> object:
        return self._session.get_array(handle)

    def free(self, handles: bytes) -> None:
        self._session.free_arrays(handles.decode().split())

    def _handle_budget_summary(self, *args: object) -> Any:
        if self.repeats:
            self.repeats.book()
        return super()._handle_budget_summary(*args)

    def _bill(self) -> Message:
        if self.repeats:
            self.repeats.book()
        return {
            "budget_summary": "",
            "budget_breakdown": self._session.budget_context.summary_dict(by_namespace=True),
            "comms_summary": self._session.comms_tracker.summary(),
        }

    def _handle_budget_open(self, *_: object) -> bytes:
        budget = self._session.budget_context.flop_budget
        return _reply({"session": "opened", "flop_budget": budget}, budget)

    def _handle_budget_close(self, *_: object) -> bytes:
        self.client_closed = True
        return _reply(self._bill(), 0)


def _reply(result: object, budget: int) -> bytes:
    return bytes(_protocol.encode_response(result, budget=budget, comms_overhead_ns=0))
