"""Lets ordinary calls of the standard library work as on a laptop, without telling the entry of the host."""

import os
import signal
import site
import sys

from .places import SANDBOXED


def install() -> None:
    if sys.flags.no_site:
        site.setquit()
        site.sethelper()
    if not SANDBOXED:
        return
    stock, leave, user = os.sysconf, os._exit, os.environ["USER"]
    pages = int(os.environ["GRADERD_MEMORY"]) // stock("SC_PAGE_SIZE")
    ours: dict[str | int, int] = {"SC_PHYS_PAGES": pages, "SC_AVPHYS_PAGES": pages}
    vars(os).update(
        sysconf=lambda name: ours.get(name) or stock(name),
        getloadavg=lambda: (0.0, 0.0, 0.0),
        getlogin=lambda: user,
        # The first process of a container ignores this signal, and would die of another.
        abort=lambda: leave(128 + signal.SIGABRT),
    )
