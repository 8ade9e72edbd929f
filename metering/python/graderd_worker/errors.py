"""Describes an exception to the participant who raised it."""

import re
import traceback

from flopscope.errors import BudgetExhaustedError, FlopscopeServerError

from .places import CLIENT, OURS, STANDARD, SUBMISSION

_UNDERNEATH = (OURS, "msgpack/")  # compiled code names its source without a folder
# Frames go from the text, since a process pool hands over its child's traceback as text.
_HIDDEN = "|".join(map(re.escape, (*_UNDERNEATH, "<frozen importlib", f"{STANDARD[0]}/contextlib.py")))
_NOT_THEIRS = re.compile(rf'^([ |]+)File "(?:{_HIDDEN}).*\n(?:\1  .*\n)*', re.M)
_BARE_HEADING = re.compile(r"^Traceback \(most recent call last\):\n(?! )", re.M)
_VARARGS = 4  # inspect.CO_VARARGS, without that import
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
        "traits": _traits(error),
    }


def _traits(error: BaseException) -> list[str]:
    """Looks at the call of flopscope's in which the error arose, if it arose in one."""
    call = None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename.startswith(CLIENT):
            call = call or frame
        elif not frame.f_code.co_filename.startswith((*_UNDERNEATH, *STANDARD)):
            call = None
    if call is None:
        return []
    code, values = call.f_code, call.f_locals
    named = code.co_argcount + code.co_kwonlyargcount
    given = [values.get(name) for name in code.co_varnames[:named]] + [*values.get("kwargs", {}).values()]
    if code.co_flags & _VARARGS:
        given += values.get(code.co_varnames[named], ())
    return ["client", "tuple"] if any(type(each) is tuple for each in given) else ["client"]
