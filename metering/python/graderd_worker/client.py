"""Puts flopscope's client on our transport, in place of `zmq`, which needs threads.

On the estimator's side, only this file and hurry.py know how flopscope's versions differ.
"""

import sys
import types
from collections.abc import Callable
from contextlib import AbstractContextManager

from .transport import Transport

_zmq = sys.modules["zmq"] = types.ModuleType("zmq")
vars(_zmq)["Again"] = type("Again", (Exception,), {})

from flopscope import _connection, _dispatch  # noqa: E402 (it imports zmq)

from . import caught, hurry  # noqa: E402


class _Socket:
    """Serves one request, so that a reply can reach no other caller."""

    __slots__ = ("_reply", "_transport")

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._reply = b""

    def send(self, request: bytes) -> None:
        handled = sys.exc_info()[1]
        if handled is not None:
            caught.note_handling(handled)
        self._reply = self._transport.request(request)

    def recv(self) -> bytes:
        return self._reply


_stock_raise = _connection.raise_from_response


def _raise_refusal(kind: str, message: str) -> None:
    try:
        _stock_raise(kind, message)
    except Exception as error:
        caught.note_refusal(error)
        raise


def install(transport: Transport) -> None:
    _connection.raise_from_response = _raise_refusal
    _connection.Connection._ensure_connected = lambda _: _Socket(transport)
    if handles := sys.modules.get("flopscope._handles"):  # 0.7.0 never frees
        _connection.Connection._flush_pending_frees = lambda _: None
        vars(handles)["enqueue_free"] = transport.frees.append
    hurry.install()


def dispatch_ns() -> int:
    """The client's total of the time in its operations. The rest of a call's time is residual."""
    return int(_dispatch._total_dispatch_ns)


def raise_dispatch_ns(total: int) -> None:
    if total > _dispatch._total_dispatch_ns:
        _dispatch._total_dispatch_ns = total


def replace_span(span: Callable[[], AbstractContextManager[None]]) -> None:
    """Has the client time its operations with `span`."""
    hurry.restore_span()
    setattr(_dispatch, "_counted_span" if hasattr(_dispatch, "_counted_span") else "dispatch_span", span)
