"""Describes an exception to the participant who raised it."""

import re
import traceback

from flopscope.errors import BudgetExhaustedError, FlopscopeServerError

# Frames go from the text, since a process pool hands over its child's traceback as text.
_NOT_THEIRS = re.compile(
    r'^([ |]+)File "(?:/opt/|<frozen importlib|/usr/lib/python3\.11/contextlib\.py).*\n(?:\1  .*\n)*', re.M
)
_BARE_HEADING = re.compile(r"^Traceback \(most recent call last\):\n(?! )", re.M)
_DEEPEST = 40
_LONGEST_TEXT = 16_000


def describe(error: BaseException) -> dict[str, object]:
    summary = traceback.TracebackException.from_exception(error, limit=-_DEEPEST)
    text = _BARE_HEADING.sub("", _NOT_THEIRS.sub("", "".join(summary.format())))
    text = text.replace('File "/submission/', 'File "')
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}\n[...]\n{text[-_LONGEST_TEXT // 2 :]}"
    return {
        "type": type(error).__name__[:100],
        "message": str(summary)[:1000],
        "traceback": text,
        "budget": isinstance(error, BudgetExhaustedError),
        "memory": isinstance(error, MemoryError),
        "meter": isinstance(error, FlopscopeServerError),
    }
