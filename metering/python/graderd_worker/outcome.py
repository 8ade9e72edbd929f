"""Checks what the harness says at the end of a window. The estimator may have written it."""

import json
import math
from typing import Any, TypeVar

from .link import BrokenProtocolError

T = TypeVar("T")
_LONGEST_TEXT = 20_000


def parse(payload: bytes, nonce: str) -> dict[str, Any]:
    """Returns only known fields, each of its proper type and of bounded size."""
    said = json.loads(payload)
    if _field(said, "nonce", str) != nonce:
        raise BrokenProtocolError("an outcome that is not this call's")
    outcome: dict[str, Any] = {key: said.get(key) is True for key in ("imported", "spent")}
    outcome |= {"client_residual": _seconds(said, "residual"), "client_cpu": _seconds(said, "cpu")}

    if "error" in said:
        error = said["error"]
        kinds = {key: _field(error, key, bool) for key in ("budget", "memory", "meter")}
        return outcome | {"error": _exception(error) | kinds}
    if said.get("caught"):
        outcome["caught"] = _exception(said["caught"])
    if "returned" in said:
        returned = said["returned"]
        shape = _field(returned, "shape", list)[:8] if returned["shape"] is not None else None
        if not all(type(size) is int and 0 <= size < 2**63 for size in shape or ()):
            raise BrokenProtocolError("a shape that is not made of sizes")
        return outcome | {"returned": {"type": _text(returned, "type")[:100], "shape": shape}}
    if "result" in said:
        return outcome | {"result": _text(said, "result")}
    return outcome


def _seconds(said: dict[str, Any], key: str) -> float:
    seconds = _field(said, key, float) if key in said else 0.0
    if not math.isfinite(seconds):
        raise BrokenProtocolError(f"a {key} time of {seconds}")
    return max(0.0, seconds)


def _exception(error: dict[str, Any]) -> dict[str, object]:
    texts: dict[str, object] = {key: _text(error, key) for key in ("type", "message", "traceback")}
    said_traits = _field(error, "traits", list) if "traits" in error else []
    return texts | {"traits": " ".join(trait for trait in ("client", "tuple") if trait in said_traits)}


def _field(message: object, key: str, kind: type[T]) -> T:
    value = message.get(key) if isinstance(message, dict) else None
    if not isinstance(value, kind):
        raise BrokenProtocolError(f"an outcome without a proper {key}")
    return value


def _text(message: object, key: str) -> str:
    return _field(message, key, str)[:_LONGEST_TEXT]
