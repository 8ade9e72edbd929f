"""Describes an exception to the participant who raised it."""

import re
import traceback
from collections.abc import Iterable
from types import FrameType

from flopscope.errors import BudgetExhaustedError, FlopscopeServerError

from .places import CLIENT, OURS, STANDARD, SUBMISSION

_UNDERNEATH = (OURS, "msgpack/")  # compiled code names its source without a folder
# Frames go from the text, since a process pool hands over its child's traceback as text.
_HIDDEN = "|".join(map(re.escape, (*_UNDERNEATH, "<frozen importlib", f"{STANDARD[0]}/contextlib.py")))
_NOT_THEIRS = re.compile(rf'^([ |]+)File "(?:{_HIDDEN}).*\n(?:\1  .*\n)*', re.M)
_BARE_HEADING = re.compile(r"^Traceback \(most recent call last\):\n(?! )", re.M)
_VARARGS = 4  # inspect.CO_VARARGS, without that import
# In numpy, these take a tuple of axes.
_TAKE_AXES = (
    r"(nan|a)?(sum|prod|mean|var|std|max|min|median|percentile|quantile)"
    r"|all|any|ptp|average|count_nonzero|squeeze|transpose|linalg\.(vector_)?norm"
)
_DEEPEST = 40
_LONGEST_TEXT = 16_000


def describe(error: BaseException) -> dict[str, object]:
    summary = traceback.TracebackException.from_exception(error, limit=-_DEEPEST)
    text = _BARE_HEADING.sub("", _NOT_THEIRS.sub("", "".join(summary.format())))
    text = text.replace(f'File "{SUBMISSION}/', 'File "')
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}\n[...]\n{text[-_LONGEST_TEXT // 2 :]}"
    return {
        "type": type(error).__name__[:100],
        "message": str(summary)[:1000],
        "traceback": text,
        "budget": isinstance(error, BudgetExhaustedError),
        "memory": isinstance(error, MemoryError),
        "meter": isinstance(error, FlopscopeServerError),
        "traits": traits(frame for frame, _ in traceback.walk_tb(error.__traceback__)),
    }


def traits(frames: Iterable[FrameType]) -> list[str]:
    """Looks at the call of flopscope's in which an error arose, if it arose in one."""
    calls = []
    for frame in frames:
        if frame.f_code.co_filename.startswith(CLIENT):
            calls.append(frame)
        elif not frame.f_code.co_filename.startswith((*_UNDERNEATH, *STANDARD)):
            calls.clear()
    if not calls:
        return []
    code, values = calls[0].f_code, calls[0].f_locals
    named, options = code.co_argcount + code.co_kwonlyargcount, values.get("kwargs", {})
    given = [values.get(name) for name in code.co_varnames[:named]] + [*options.values()]
    if code.co_flags & _VARARGS:
        given += values.get(code.co_varnames[named], ())
    axes = any(type(each) is tuple and all(type(axis) is int for axis in each) for each in given)
    names = (call.f_locals.get(key) for call in calls for key in ("op_name", "qualified"))
    takes_axes = any(re.fullmatch(_TAKE_AXES, str(name)) for name in names)
    return ["client", "tuple"] if (axes and takes_axes) or type(options.get("out")) is tuple else ["client"]
