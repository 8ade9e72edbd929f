"""One window: the meter serves the estimator from a task to its outcome, and measures that."""

import base64
import json
import os
import signal
from collections.abc import Callable
from itertools import accumulate
from math import prod
from operator import mul
from time import perf_counter
from typing import Any

import msgpack
import numpy as np

from . import cores, library, outcome
from .link import CONTROL, FREE, REQUEST, BrokenProtocolError, Link
from .server import Server
from .speed import Speedometer

# In a reply's msgpack, this follows the first byte.
_ERROR = b"\xa6status\xa5error"
# A frame up to this size is covered by the allowance for its request.
_ORDINARY_FRAME = 256
# The speed during the meter's own work only stretches a limit, so it is probed and told of seldom.
_SELDOM = 0.25
# With graderd's patience, this keeps a hang under ten seconds in the current round.
_LONGEST_CONVERSION = 4.0


def _array_values(shape: list[int], size: int) -> int:
    """How many Python objects an array is as nested lists. One without bytes could claim any number."""
    return min(sum(accumulate(shape, mul)), 4 * prod(shape), 4 * size)


def _frame_values(frame: bytes) -> int:
    """Msgpack takes at least a byte for a value."""
    return len(frame) if len(frame) > _ORDINARY_FRAME else 0


class _Stalled(BaseException):
    """The estimator has kept the meter waiting for longer than any passing MLP could."""

    def __init__(self, unexplained: float) -> None:
        self.unexplained = unexplained


class Window:
    def __init__(
        self,
        server: Server,
        link: Link,
        command: dict[str, Any],
        speedometer: Speedometer,
        tell: Callable[[dict[str, Any]], None],
    ) -> None:
        self._speedometer, self._tell = speedometer, tell
        self._told_at = perf_counter()
        self._server, self._link, self._command = server, link, command
        self._predicting = command["task"]["call"] == "predict"
        self._requests = self._values = self._largest_array = 0
        self._waited = 0.0
        self._waiting_since: float | None = None
        self._refused = self._allocation_failed = False

    def run(self, task: dict[str, Any]) -> dict[str, Any]:
        """Whatever the estimator does ends up in the report; nothing of its doing is raised."""
        nonce = os.urandom(8).hex()
        speedometer = self._speedometer
        speedometer.reset(self._command["densely"])
        if perf_counter() - speedometer.last_at > speedometer.pause:
            speedometer.measure(in_turn=False)
        signal.signal(signal.SIGALRM, self._tick)
        signal.setitimer(signal.ITIMER_REAL, speedometer.next_in() / 2, speedometer.pause)
        start = perf_counter()
        end = None
        try:
            try:
                payload = self._serve(json.dumps(task | {"nonce": nonce}).encode())
            finally:
                self._stop_waiting()
                signal.signal(signal.SIGALRM, lambda *_: None)  # a late tick would set the timer again
                signal.setitimer(signal.ITIMER_REAL, 0)
                end = perf_counter()
            report = self._conclude(outcome.parse(payload, nonce))
        except _Stalled as stall:
            report = {"stalled": stall.unexplained}
        except (EOFError, OSError):
            report = {"disconnected": True}
        except MemoryError:
            report = {"violation": "a frame too large for the meter", "meter_out_of_memory": True}
        except BrokenProtocolError as error:
            report = {"violation": str(error)}
        except Exception as error:  # the stock server trusts a request's form
            report = {"violation": f"a malformed frame ({type(error).__name__})"}
        wall = (end or perf_counter()) - start
        used = {"requests": self._requests, "values": self._values}
        return report | used | {"wall": wall, "waited": self._waited, "speed": speedometer.reading()}

    def _serve(self, task: bytes) -> bytes:
        link, server = self._link, self._server
        self._waiting_since = perf_counter()
        link.send(CONTROL, task)
        while True:
            kind, request = link.receive()
            self._stop_waiting()
            if kind == CONTROL:
                return request
            if kind == FREE:
                server.free(request)
                self._waiting_since = perf_counter()
                continue
            if server.client_closed and self._predicting:
                raise BrokenProtocolError("an operation after its budget was closed")
            reply, shape = server.process(request)
            self._requests += 1
            if shape or len(request) > _ORDINARY_FRAME or len(reply) > _ORDINARY_FRAME or _ERROR in reply:
                self._note_traffic(request, reply, shape)
            self._waiting_since = perf_counter()
            link.send(REQUEST, reply)

    def _note_traffic(self, request: bytes, reply: bytes, shape: list[int] | None) -> None:
        if reply.startswith(_ERROR, 1):
            self._note_error(msgpack.unpackb(reply))
            self._values += _frame_values(request)
            return
        if shape:
            values = _array_values(shape, len(request) + len(reply))
        else:
            values = _frame_values(request) + _frame_values(reply)
        self._values += values
        self._largest_array = max(self._largest_array, values)

    def _stop_waiting(self) -> None:
        since, self._waiting_since = self._waiting_since, None
        if since is not None:
            self._waited += perf_counter() - since

    def _tick(self, *_: object) -> None:
        speedometer, now, since = self._speedometer, perf_counter(), self._waiting_since
        if since is None and now - speedometer.last_at < _SELDOM:
            return
        signal.setitimer(signal.ITIMER_REAL, 0)  # a tick within this one would spoil the probe
        in_turn = since is not None
        speedometer.measure(in_turn, holds_up=in_turn and cores.only_one() and not self._link.has_frame())
        if now - self._told_at > _SELDOM:
            self._told_at = now
            self._tell({"interim": True, "speed": speedometer.reading()})
        if since is not None and self._predicting:
            self._check_patience(now - since)
        signal.setitimer(signal.ITIMER_REAL, speedometer.next_in(), speedometer.pause)

    def _check_patience(self, silence: float) -> None:
        rate = self._command["allowance"]
        earned = rate["per_request"] * self._requests + rate["per_value"] * self._values
        # Earlier requests cannot explain one long silence, but an array that came down may be
        # on its way back up.
        converting = min(rate["per_value"] * self._largest_array, _LONGEST_CONVERSION)
        unexplained = max(self._waited + silence - earned, silence - converting)
        if unexplained - rate["base"] > self._command["patience"]:
            raise _Stalled(unexplained - rate["base"])

    def _note_error(self, reply: dict[str, str]) -> None:
        self._refused |= reply["error_type"] == "BudgetExhaustedError"
        self._allocation_failed |= "MemoryError" in reply["error_type"] + reply["message"][:60]

    def _conclude(self, said: dict[str, Any]) -> dict[str, Any]:
        exception = said.get("error") or said.get("caught")
        if exception and library.has(exception["message"]):
            exception["traits"] += " library"
        if error := said.get("error"):
            # The estimator's word that an error escaped counts only if the meter caused one.
            return said | {
                "refused": self._server.refused() if error["budget"] else None,
                "budget_refused": error["budget"] and self._refused,
                "meter_out_of_memory": (error["meter"] or error["memory"]) and self._allocation_failed,
                "estimator_out_of_memory": error["memory"] and not self._allocation_failed,
            }
        if not self._predicting or "returned" in said:
            return said
        try:
            result = self._server.lookup(said.pop("result"))
        except KeyError:
            result = None
        # Any other type would skip the bill for its conversion.
        if not isinstance(result, np.ndarray) or result.dtype != np.float32:
            raise BrokenProtocolError("a result that is not a float32 array of the meter's")
        task = self._command["task"]
        if result.shape != (task["depth"], task["width"]):
            return said | {"returned": {"type": "ndarray", "shape": result.shape[:8]}}
        return said | {"prediction": base64.b64encode(np.asarray(result).tobytes()).decode()}
