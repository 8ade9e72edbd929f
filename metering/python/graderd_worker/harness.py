"""The estimator container's program. It shares a process with the participant: nobody trusts it."""

import gc
import os
from json import dumps, loads

from . import transport
from .link import CONTROL

# Tells graderd that a task's output is complete. capture.go has the same bytes.
END_OF_OUTPUT = b"\0graderd: end of output\0"


def main() -> None:
    os.dup2(1, 2)  # one stream keeps their order
    output, write = os.dup(1), os.write
    link = transport.connect()
    transport.install(link)

    from .estimator import Estimator  # imports flopscope, which needs the stand-in

    estimator = Estimator()
    gc.freeze()
    link.send(CONTROL, b"{}")
    while True:
        task = loads(link.receive()[1])
        outcome = getattr(estimator, task["call"])(task)
        link.send(CONTROL, dumps(outcome | {"nonce": task["nonce"]}).encode())
        write(output, END_OF_OUTPUT)


if __name__ == "__main__":
    main()
