"""The meter container's program. graderd commands it with JSON frames on stdin and stdout."""

import gc
import json
import mmap
import os
import socket
import struct
import sys
from typing import Any, BinaryIO

from . import cores
from .link import MeterLink
from .places import ROOT, SANDBOXED, SOCKET

_LENGTH = struct.Struct("<I")
_POPULATE_READ = 22  # Linux's MADV_POPULATE_READ, which Python has no name for


def main() -> None:
    cores.settle()
    reports = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not reach the pipe
    listener = socket.socket(socket.AF_UNIX)
    os.umask(0)  # the estimator is another user
    listener.bind(SOCKET)
    listener.listen()

    gc.disable()
    from .server import Server  # slow, so the socket comes first
    from .speed import Speedometer
    from .window import Window

    server = Server()
    gc.freeze()
    gc.enable()
    link = MeterLink(listener)
    ready = json.loads(link.receive()[1])  # the harness is still alone
    speedometer = Speedometer()
    _write(reports, ready | {"speed": speedometer.reading()})

    while header := sys.stdin.buffer.read(_LENGTH.size):
        command = json.loads(sys.stdin.buffer.read(_LENGTH.unpack(header)[0]))
        task = command["task"]
        server.begin(command["budget"], command["price_once"])
        if path := command.get("weights"):
            try:
                task["weights"] = [server.store(w) for w in _map(ROOT + path, task["width"], task["depth"])]
            except (OSError, ValueError) as error:
                _write(reports, {"fault": f"map the weights: {error}"})
                return
        report = Window(server, link, command, speedometer, lambda news: _write(reports, news)).run(task)
        _write(reports, report | server.end())
        if task["call"] == "setup":
            speedometer.forget()


def _map(path: str, width: int, depth: int) -> list[Any]:
    """Copy-on-write, since entries write into their weights."""
    import numpy as np

    size = width * width
    with open(path, "rb") as file:
        mapped = mmap.mmap(file.fileno(), 4 * size * depth, access=mmap.ACCESS_COPY)
    if SANDBOXED:
        mapped.madvise(_POPULATE_READ)  # or else a slow disk would count as the entry's time
    layers = (np.frombuffer(mapped, np.float32, size, 4 * size * i) for i in range(depth))
    return [layer.reshape(width, width) for layer in layers]


def _write(reports: BinaryIO, report: dict[str, Any]) -> None:
    payload = json.dumps(report).encode()
    reports.write(_LENGTH.pack(len(payload)) + payload)
    reports.flush()


if __name__ == "__main__":
    main()
