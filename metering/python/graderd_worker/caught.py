"""Remembers the first error of flopscope's that the entry catches: a silent fallback can ruin its score.

Python tells nobody of an exception that is caught. So client.py looks at two moments: when the meter
refuses a call, and when the entry makes a call from an `except` block. Only text is kept, because an
exception would keep its frames' arrays alive.
"""

import sys
import traceback
from types import FrameType

from .errors import traits
from .places import OURS, STANDARD, SUBMISSION

# Python itself raises these about the client's objects, so they come from none of its frames.
_PYTHONS_OWN = (AttributeError, ImportError, ModuleNotFoundError, TypeError)
# Python 3.10 leaves the type's name out of the last two.
_CLIENTS_NAMES = ("Remote", "'flopscope", "can't set attribute 'shape'", "can't set attribute 'dtype'")

_first: dict[str, object] = {}


def note_refusal(error: BaseException) -> None:
    """Takes an error that is on its way to the entry."""
    if not _first:
        _note(error, [*traceback.walk_stack(sys._getframe())][::-1])


def note_handling(error: BaseException) -> None:
    """Takes any error that is being handled, whether the entry's own or not."""
    if not _first:
        _note(error, [*traceback.walk_tb(error.__traceback__)])


def take() -> dict[str, object]:
    first = _first.copy()
    _first.clear()
    return first


def _note(error: BaseException, frames: list[tuple[FrameType, int]]) -> None:
    """The outermost frame comes first."""
    entrys = [each for each in frames if not each[0].f_code.co_filename.startswith((OURS, *STANDARD))]
    if not entrys:
        return
    message = error.args[0] if error.args and type(error.args[0]) is str else ""
    found = traits(frame for frame, _ in frames)
    if not found and not (type(error) in _PYTHONS_OWN and any(name in message for name in _CLIENTS_NAMES)):
        return
    frame, line = entrys[-1]
    file = frame.f_code.co_filename.removeprefix(f"{SUBMISSION}/")
    _first.update(
        type=type(error).__name__[:100],
        message=message[:1000],
        traceback=f'  File "{file[:200]}", line {line}\n',
        traits=found,
    )
