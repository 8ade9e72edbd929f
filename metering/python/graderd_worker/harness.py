"""The estimator container's program. It shares a process with the participant: nobody trusts it."""

import gc
import os
from json import dumps, loads
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage

from . import client, cores, ordinary, origins, signals
from .estimator import Estimator
from .places import SANDBOXED, SUBMISSION
from .transport import Transport

# Tells graderd that a task's output is complete. capture.go has the same bytes.
END_OF_OUTPUT = b"\0graderd: end of output\0"
# explain.go has the same text.
LOST_CALL = "graderd: the meter ended during this call\n"


def main() -> None:
    cores.settle()
    os.dup2(1, 2)  # one stream keeps their order
    output, write, leave = os.dup(1), os.write, os._exit
    transport = Transport()
    client.install(transport)
    signals.install()
    estimator = Estimator(transport)
    ordinary.install()
    os.chdir(SUBMISSION)
    record = origins.record()
    gc.freeze()
    task = loads(transport.next_task(dumps({"record": id(record)}).encode()))
    try:
        while True:
            before = _cpu_time()
            outcome = getattr(estimator, task["call"])(task) | {"cpu": _cpu_time() - before}
            write(output, END_OF_OUTPUT)  # first, so that a failure of this is the same task's
            task = loads(transport.next_task(dumps(outcome | {"nonce": task["nonce"]}).encode()))
    except BaseException as error:
        # The meter is gone, or the entry has broken the harness. Our traceback would help nobody.
        write(output, f"graderd: cannot go on after {type(error).__name__}\n".encode())
        if isinstance(error, EOFError | ConnectionError) and estimator.error:
            write(output, (LOST_CALL + estimator.error["traceback"][-3000:]).encode(errors="replace"))
    finally:
        leave(1)  # without waiting for the entry's threads


def _cpu_time() -> float:
    """Only for a worker with no container, which has no other count of it."""
    return 0.0 if SANDBOXED else sum(sum(getrusage(who)[:2]) for who in (RUSAGE_SELF, RUSAGE_CHILDREN))


if __name__ == "__main__":
    main()
