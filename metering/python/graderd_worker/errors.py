"""Describes an exception to the participant who raised it."""

import traceback

from flopscope.errors import BudgetExhaustedError, FlopscopeServerError

_NOT_THEIRS = ("/opt/", "<frozen importlib", "/usr/lib/python3.11/contextlib.py")
_DEEPEST = 40
_LONGEST_TEXT = 16_000


def describe(error: BaseException) -> dict[str, object]:
    summary = traceback.TracebackException.from_exception(error, limit=-_DEEPEST)
    link: traceback.TracebackException | None = summary
    while link:
        link.stack[:] = [f for f in link.stack if not f.filename.startswith(_NOT_THEIRS)]
        link = link.__cause__ or link.__context__
    text = "".join(summary.format()).replace('File "/submission/', 'File "')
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
