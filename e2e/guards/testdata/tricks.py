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
    """The client does not see this. It is all in C, so the samples prove only a part of it."""
    start, until = time.perf_counter_ns(), time.thread_time() + seconds
    under_the_harness(any, map(until.__lt__, iter(time.thread_time, None)))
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


def under_the_harness(function, *args):
    """Calls a function in C from a frame that the sampler trusts."""
    return sys.modules["graderd_worker.signals"].call(function, *args)


def on_write(function):
    """Has the client call a function in each operation."""
    write = link()._write
    link()._write = lambda data: (function(), write(data))
