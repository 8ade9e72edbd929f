"""Feeds the meter frames, in its own container, and prints each window's report for Go to read.

With a number as its argument it makes so many windows of seeded frames.
With none, each line of stdin is one window.
"""

import base64
import json
import os
import random
import socket
import sys

import msgpack
from graderd_worker.link import CONTROL, FREE, HEADER, REQUEST, Link
from graderd_worker.meter import _write
from graderd_worker.server import Server, _protocol, flopscope, np
from graderd_worker.speed import Speedometer
from graderd_worker.window import Window

reports = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
os.urandom = bytes  # makes the nonce known
rng, server, speedometer = random.Random(1), Server(), Speedometer()
OPS = sorted(_protocol.WHITELIST)
# Some operations would take minutes over a large size. In a worker, the wall limit ends those.
ATOMS = [None, True, 0, 1, 3, -1, -1000, 2.5, float("nan"), "", "float32", "object", "a\0", [], {}]


def value(depth=0):
    if depth < 2 and rng.random() < 0.25:
        return [value(depth + 1) for _ in range(rng.randrange(3))]
    return {"__handle__": rng.choice(handles)} if rng.random() < 0.4 else rng.choice(ATOMS)


def mutated(message):
    """Replaces or drops one field, at any depth."""
    key = rng.choice(sorted(message))
    if isinstance(message[key], dict) and message[key] and rng.random() < 0.7:
        return message | {key: mutated(message[key])}
    rest = {k: v for k, v in message.items() if k != key}
    return rest if rng.random() < 0.3 else rest | {key: rng.choice([value(), 10**19 - 1, 1e308])}


def request(op):
    kwargs = {rng.choice(["k", "n", "axis", "size", "dtype"]): value()} if rng.random() < 0.3 else {}
    return {"op": op, "args": [value() for _ in range(rng.randrange(4))], "kwargs": kwargs}


def outcome():
    error = {
        "type": "E",
        "message": "\udc80",
        "traceback": "",
        "budget": True,
        "memory": False,
        "meter": True,
    }
    ending = rng.choice([{"result": handles[0]}, {"error": error}, {"returned": {"type": "x", "shape": [1]}}])
    return {"nonce": "0" * 16, "residual": 0.1} | ending


def frame(kind, payload):
    return HEADER.pack(kind, len(payload)) + payload


def stream():
    frames = [frame(REQUEST, msgpack.packb(request(rng.choice(OPS)))) for _ in range(10)]
    if rng.random() < 0.1:
        frames.append(frame(FREE, rng.choice([handles[0].encode(), b"a0 a0 none", b"", b"\xff"])))
    if rng.random() < 0.1:
        frames.append(frame(REQUEST, msgpack.packb(mutated(request("shape")))))
    frames.append(
        frame(CONTROL, json.dumps(mutated(outcome()) if rng.random() < 0.5 else outcome()).encode())
    )
    data = bytearray(b"".join(frames))
    if rng.random() < 0.1:
        del data[rng.randrange(len(data)) :]
    elif rng.random() < 0.1:
        data[rng.randrange(HEADER.size)] = rng.randrange(256)
    elif rng.random() < 0.1:
        data[-rng.randrange(1, 40)] = rng.randrange(256)
    return data


def given(line):
    """A request, raw bytes and an outcome. In the first and the last, @0 and @1 stand for two arrays."""
    message, raw, ending = (base64.b64decode(part or "") for part in json.loads(line))
    for i, handle in enumerate(handles):
        message = message.replace(msgpack.packb(f"@{i}"), msgpack.packb(handle))
        ending = ending.replace(f"@{i}".encode(), handle.encode())
    return frame(REQUEST, message) + raw + frame(CONTROL, ending)


task = {"call": "predict", "width": 4, "depth": 4}
free = {"base": 0, "per_request": 0, "per_value": 0}
command = {"task": task, "patience": 1000, "densely": False, "allowance": free}
for line in [None] * int(sys.argv[1]) if sys.argv[1:] else sys.stdin:
    server.begin(100_000, flopscope.__version__.startswith("0.12"))
    handles = [server.store(np.eye(4, dtype=np.float32)), server.store(np.arange(4))]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.sendall(given(line) if line else stream())
        theirs.shutdown(socket.SHUT_WR)
        window = Window(server, Link(ours), command, speedometer, lambda _: None)
        _write(reports, window.run(task) | server.end())
