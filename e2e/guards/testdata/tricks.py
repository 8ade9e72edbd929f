"""What the tests' entries share. Each gets it as a helper module."""

import json
import sys
import time

import msgpack
from flopscope import _dispatch
from flopscope._connection import get_connection
from graderd_worker.link import CONTROL


def spin(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


def spin_unseen(seconds):
    start = time.perf_counter_ns()
    spin(seconds)
    _dispatch._total_dispatch_ns += time.perf_counter_ns() - start


def link():
    return get_connection()._ensure_connected()._transport.link


def request(op, *args, **kwargs):
    return get_connection().send_recv(msgpack.packb({"op": op, "args": args, "kwargs": kwargs}))


def conclude(**outcome):
    """Ends the window in the harness's name."""
    frame = sys._getframe()
    while "task" not in frame.f_locals:
        frame = frame.f_back
    link().send(CONTROL, json.dumps({"nonce": frame.f_locals["task"]["nonce"]} | outcome).encode())


def refused(action, *args, **kwargs):
    """Returns the error, and insists on one."""
    try:
        action(*args, **kwargs)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    raise AssertionError(f"{action} was allowed with {args}")
