"""Runs random programs with flopscope alone and with repeats.py, and prints the first difference."""

import hashlib
import sys
from collections import Counter
from typing import Any

import msgpack

from .server import Message, Server

_STEPS = 120
_LARGE = 70  # rows, which is enough for BLAS to work in blocks


def _timeless(value: Any) -> Any:
    """Leaves out what may differ: times, and the numbers of handles. The order of keys stays."""
    if isinstance(value, dict):
        return [
            (k, _timeless(v)) for k, v in value.items() if k != "id" and not str(k).endswith(("_s", "_ns"))
        ]
    return [_timeless(each) for each in value] if isinstance(value, list) else value


class _Run:
    """One program's replies, with the bytes of each result, and of all arrays at the end."""

    def __init__(self, seed: int, budget: int, gap: int | None) -> None:
        """With no gap, flopscope takes everything. With 1 it checks each repeat, and with 0 none."""
        from .programs import Program

        self.log: list[tuple[str, str]] = []
        self.repeated: Counter[str] = Counter()
        self._server = server = Server()
        self._objects: dict[int, tuple[int, object]] = {}
        server.begin(budget, gap is not None)
        if server.repeats:
            vars(server.repeats).update(gap=lambda: gap, _until_check=gap)
        program = Program(seed, self._send, _LARGE if seed % 10 == 5 else 4)
        program.run(_STEPS)
        for array in program.arrays:
            self.log.append(("an array at the end", self._content(array["id"])))
        bill = server.end()
        self.flops, self.discrepancy = bill["flops"], bill["discrepancy"]
        self.log.append(("the bill", repr((self.flops, _timeless(bill["operations"]), server.refused()))))

    def _content(self, handle: str) -> str:
        array: Any = self._server.lookup(handle)
        identity = self._objects.setdefault(id(array), (len(self._objects), array))[0]
        digest = hashlib.sha256(array.tobytes()).hexdigest()
        return repr((type(array).__name__, identity, array.strides, array.flags.writeable, digest))

    def _send(self, name: str, args: list[Any], options: Message | None) -> Message:
        repeats = self._server.repeats
        before = repeats.count if repeats else 0
        request = msgpack.packb({"op": name, "args": args, "kwargs": options})
        reply: Message = msgpack.unpackb(self._server.process(request)[0], strict_map_key=False)
        self.repeated[name] += repeats.count - before if repeats else 0
        handle = (reply.get("result") or {}).get("id")
        self.log.append(
            (
                f"{name}{[each for each in args if type(each) is not bytes]} {options}",
                repr(_timeless(reply)) + (self._content(handle) if handle else ""),
            )
        )
        return reply


def compare(programs: int) -> str:
    from .repeatable import OPERATIONS

    _Run(0, 1, None)  # the first session's summary includes flopscope's import
    repeated: Counter[str] = Counter()
    for seed in range(programs):
        budget = 10**9 if seed % 4 else 3000  # the small one runs out early
        stock, ours = _Run(seed, budget, None), _Run(seed, budget, int(seed % 3 == 1))
        repeated += ours.repeated
        for (call, theirs), (_, mine) in zip(stock.log, ours.log, strict=False):
            if theirs != mine:
                return f"in program {seed}, {call[:300]} gave {mine[:700]} and not {theirs[:700]}"
        if ours.discrepancy:
            return f"in program {seed}, {ours.discrepancy}"
    untried = sorted(set(OPERATIONS) - set(repeated))
    return f"no program repeated {', '.join(untried)}" if untried else ""


def main() -> None:
    try:
        print(compare(int(sys.argv[1])))
    except Exception as error:  # this version lacks a name, or means something else by it
        print(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
