"""Tells whose code a stack frame runs. An entry can fake that, and harms only itself."""

from types import FrameType

_OURS = "/opt/"  # the harness, and flopscope's client with its libraries
_STANDARD = ("/usr/lib/python3", "<frozen ")


def is_ours(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_OURS)


def is_standard(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_STANDARD)
