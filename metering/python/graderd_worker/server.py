"""Drives flopscope's own server, so that every price is flopscope's.

This is the only file that knows the server's private names, or how its versions differ.
"""

import os
import sys
import types
import warnings
from typing import Any

import msgpack

from .link import LARGEST_ARRAY

# The official grader's limits, which flopscope reads on import.
os.environ["FLOPSCOPE_MAX_ARRAY_BYTES"] = str(LARGEST_ARRAY)
os.environ["FLOPSCOPE_MAX_ARRAY_COUNT"] = "10000000"
sys.modules["zmq"] = types.ModuleType("zmq")  # only the stock network loop uses it

import flopscope
import flopscope.numpy
from flopscope._registry import REGISTRY
from flopscope_server import _protocol
from flopscope_server._request_handler import RequestHandler
from flopscope_server._server import FlopscopeServer

warnings.simplefilter("ignore")  # nobody reads the meter's

# The client does its own file I/O. Forged, these would read the meter's files, or unpickle.
_denied = {"load"} | {op for op, entry in REGISTRY.items() if entry["category"] == "blacklisted"}
if not hasattr(RequestHandler, "_handle_save"):  # later versions only bill a save; 0.7.0 writes
    _denied |= {"save", "savez", "savez_compressed"}
_protocol.WHITELIST -= _denied

# 0.7.0 keeps these in the session, and would reuse a kept array's handle in the next one.
_SESSION_STORES = ("_store", "_generators", "_gen_counter")


class Server(FlopscopeServer):  # type: ignore[misc]
    """Only begin() and end() start and stop a budget; the client's requests for that do not."""

    def __init__(self) -> None:
        super().__init__()
        self.process = self._process_request
        self.client_closed = False
        self._kept: dict[str, object] = {}

    def begin(self, budget: int) -> None:
        super()._handle_budget_open({"flop_budget": budget}, 0, 0)
        vars(self._session).update(self._kept)
        self.client_closed = False

    def end(self) -> dict[str, Any]:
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
        }

    def store(self, array: object) -> str:
        return str(self._session.store_array(array))

    def lookup(self, handle: str) -> object:
        return self._session.get_array(handle)

    def free(self, request: bytes) -> None:
        self._session.free_arrays(msgpack.unpackb(request)["kwargs"]["handles"])

    def _bill(self) -> dict[str, Any]:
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
