"""Says whether in-process flopscope has a name that the client lacks. Only then is the client blamed."""

import re
from types import ModuleType

import flopscope
import numpy as np

_STANDING_IN = {"RemoteArray": np.ndarray, "RemoteScalar": np.float32, "RemoteGenerator": np.random.Generator}
_ON_AN_OBJECT = re.compile(r"'(Remote\w+)' object has no attribute '(\w+)'")
_IN_A_MODULE = [
    re.compile(r"module 'flopscope(?P<module>[.\w]*)' has no attribute '(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from 'flopscope(?P<module>[.\w]*)'"),
    re.compile(r"(?:No module named )?'flopscope(?P<module>[.\w]*)\.(?P<name>\w+)'"),
]


def has(message: str) -> bool:
    """The message is the entry's word, so this reads attributes of flopscope's own modules only."""
    if found := _ON_AN_OBJECT.match(message):
        return hasattr(_STANDING_IN.get(found[1]), found[2])
    found = next(filter(None, (pattern.match(message[:300]) for pattern in _IN_A_MODULE)), None)
    if not found:
        return False
    holder: object = flopscope
    for name in [*found["module"].split(".")[1:], found["name"]]:
        if not isinstance(holder, ModuleType) or not holder.__name__.startswith("flopscope"):
            return False
        holder = getattr(holder, name, None)
    return holder is not None
