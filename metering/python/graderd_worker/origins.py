"""Tells the entry's code from all other code."""

import gc
import sys
from types import CodeType, FrameType, FunctionType

from .places import OURS


def record() -> tuple[tuple[CodeType, ...], tuple[CodeType, ...]]:
    """All code that is loaded now: ours, and the rest. The sampler reads it before the entry is imported."""
    pending = [each.__code__ for each in gc.get_objects() if type(each) is FunctionType]
    frame: FrameType | None = sys._getframe()
    while frame:
        pending.append(frame.f_code)
        frame = frame.f_back
    found: dict[int, CodeType] = {}
    for code in pending:
        if id(code) not in found:
            found[id(code)] = code
            pending += [each for each in code.co_consts if type(each) is CodeType]
    return (
        tuple(code for code in found.values() if code.co_filename.startswith(OURS)),
        tuple(code for code in found.values() if not code.co_filename.startswith(OURS)),
    )
